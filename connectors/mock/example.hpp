#pragma once

#include <filesystem>
#include <string>

#include "connectors/mock/cloud.hpp"

// A small data team's account, which `breakeven demo` and `breakeven mock` serve.

namespace breakeven::mock {

// At this speed, the first 30 s show every kind of decision.
inline constexpr double demo_speed = 120;

// Adds four warehouses and a runner, with load that starts now and never ends.
void add_example_account(Cloud& cloud);

// Adds its recurring jobs. They take their leases at `desk`, which must not block and may reply
// from any thread; with none, they run unannounced.
void add_example_jobs(Cloud& cloud, sim::Desk desk = {});

// The same, for a world with no mock around it. It must have the runner already.
inline sim::RunnerSpec example_runner() { return {.name = "etl", .packs = true}; }
void add_example_load(sim::World& world);
struct RecurringJob {
  Duration first;
  Duration period;
  sim::Job job;
};
std::vector<RecurringJob> example_jobs();

// A config for it, with no [daemon] table. It writes the secrets that it names into `folder`.
// AWS needs cloud.environment() as well.
std::string example_config(const Cloud& cloud, const std::filesystem::path& folder);

// The absolute path, as a TOML string.
std::string toml_path(const std::filesystem::path& file);

// Only its owner can read it. Throws std::runtime_error.
void write_private_file(const std::filesystem::path& file, const std::string& text);

}  // namespace breakeven::mock

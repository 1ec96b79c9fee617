#include <iostream>

#include "cli/commands/table.hpp"
#include "cli/scratch_folder.hpp"
#include "connectors/mock/example.hpp"
#include "daemon/loop/daemon.hpp"
#include "daemon/monitoring/log.hpp"
#include "daemon/random_text.hpp"

namespace breakeven::cli {
namespace {

Config demo_config(const mock::Cloud& cloud, const std::filesystem::path& folder, int port) {
  const std::string text = "[daemon]\nlisten = \"127.0.0.1:" + std::to_string(port) +
                           "\"\nstate_directory = \".\"\n" + mock::example_config(cloud, folder);
  auto config = parse_config(text, folder / "demo.toml");
  if (!config) throw CommandError(config.error().message);
  return std::move(*config);
}

int run_demo(const Arguments& arguments) {
  const auto duration = arguments.duration("--for");
  const int port = arguments.count("--port").value_or(0);
  if (port > 65'535) throw UsageError("--port must be 0 to 65535.");

  const ScratchFolder folder;
  const Clock clock(Clock().now().wall, static_cast<int>(mock::demo_speed));
  // The mock's jobs call the daemon, so the mock must end first.
  std::optional<Daemon> daemon;
  mock::Cloud cloud({.clock = [clock] { return clock.now().wall; }});
  mock::add_example_account(cloud);

  const std::string token = random_hex(16);
  Config config = demo_config(cloud, folder.path(), port);
  config.tokens = {{.name = "demo", .role = Role::operator_, .secrets = {Secret(token)}}};
  const auto start_jobs = [&](const HostStatus&) {
    mock::add_example_jobs(cloud, [&daemon](sim::RequestBody body, sim::OnReply done) {
      daemon->control().submit({"pipeline"}, std::move(body), std::move(done));
    });
  };
  // As when the output is piped into `head`.
  const auto stop_if_unread = [&daemon](const Decision&) {
    if (logging::dropped_lines() > 0) daemon->stop();
  };
  daemon.emplace(std::move(config), DaemonOptions{.clock = clock,
                                                  .environment = cloud.environment(),
                                                  .log_protection = false,
                                                  .on_started = start_jobs,
                                                  .on_decision = stop_if_unread});

  std::cout << "The real daemon is scaling a mock account, with time running " << mock::demo_speed
            << " times as fast.\n"
            << "Dashboard:   " << daemon->url() << "/#token=" << token << "\n"
            << "Other shell: export BREAKEVEN_URL=" << daemon->url() << " BREAKEVEN_TOKEN=" << token
            << "\n             breakeven status\n"
            << (duration ? "" : "Ctrl-C ends it.\n") << '\n'
            << std::flush;
  if (duration) daemon->stop(*duration);
  logging::use_stdout();
  daemon->run();
  return exit_ok;
}

}  // namespace

Subcommand demo_command() {
  return {
      .name = "demo",
      .summary = "Watch the daemon scale a mock account on a fast clock",
      .details = "It needs no account, reaches nothing but loopback, and leaves no file behind.",
      .options = {{"--for", "DURATION", "Stop after this much real time"},
                  {"--port", "PORT", "For the dashboard and the API (default: a free one)"}},
      .examples = {"breakeven demo --for 30s"},
      .run = run_demo};
}

}  // namespace breakeven::cli

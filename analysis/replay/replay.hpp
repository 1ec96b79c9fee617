#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/history.hpp"
#include "analysis/import/show_exports.hpp"
#include "analysis/promise.hpp"
#include "analysis/replay/workload.hpp"
#include "core/settings.hpp"

namespace breakeven::analysis {

struct ReplayOptions {
  Settings settings;  // The daemon's. A warehouse that it does not list gets idle control alone.
  // For every warehouse; these win over `settings`.
  std::optional<Size> min_size;
  std::optional<Size> max_size;
  std::optional<CreditsPerHour> hour_value;
  std::optional<Real> max_slowdown;
  std::optional<double> speedup;  // None: by each statement's length.
  bool timelines = false;
  Progress progress;
};

struct Latency {
  Duration mean{};
  Duration p95{};
  Duration mean_queued{};
  Duration p95_queued{};
};

struct Performance {
  Credits credits;
  Credits idle_credits;
  Duration uptime{};
  int resumes = 0;
  int timed_out = 0;
  Latency latency;
  Duration worst_delay{};
  std::vector<sim::Sample> timeline;
};

// Each kind of control is added to the ones before it, so these sum to the whole saving.
struct Savings {
  Credits idle;
  Credits clusters;
  Credits size;
  Range<Credits> size_range;  // Over the speed-ups tried.

  [[nodiscard]] Credits total() const { return idle + clusters + size; }
};

// What the daemon adds to the mean latency, beside what it may add.
struct Slowdown {
  Duration added{};
  double share = 0;                  // Of today's mean latency.
  std::optional<Real> max_slowdown;  // None, as is `allowed`, with an hour_value alone.
  std::optional<Duration> allowed;

  [[nodiscard]] bool too_much() const { return allowed && added > *allowed; }
};

struct WarehouseReplay {
  std::string name;
  sim::WarehouseSpec today;
  WarehouseSettings limits;
  std::int64_t statements = 0;
  Latency observed;
  Performance as_configured;
  Performance with_breakeven;
  Savings savings;
  Slowdown slowdown;
  double cold_factor = 1;
  bool cold_factor_measured = false;
  std::vector<std::string> notes;
};

struct Replay {
  std::vector<WarehouseReplay> warehouses;  // The most costly first.
  double speedup = 1;  // As given; or else the mean for a step up, weighted by run time.
  bool speedup_given = false;
  Duration timeline_step{};
  Credits as_configured;
  Credits with_breakeven;
  Savings savings;
  std::vector<std::string> notes;
};

// Runs each warehouse's statements through the model, alone and under the real engine.
Replay replay(const QueryHistory& history, const Account& account, const ReplayOptions& options);

// "idle time, 1 to 5 clusters, X-Small to 2X-Large"
std::string describe_control(const WarehouseSettings& limits);

}  // namespace breakeven::analysis

#include <fmt/core.h>

#include <thread>

#include "daemon/loop/daemon.hpp"
#include "tests/bench/daemon/fleet.hpp"

namespace breakeven::bench {
namespace {

constexpr int month_speed = 20'000;

// Both processes get the same fast time from the system's clock.
WallTime fast_time(WallTime anchor) {
  return anchor +
         std::chrono::floor<Duration>((std::chrono::system_clock::now() - anchor) * month_speed);
}

}  // namespace

int run_fast_daemon(const std::string& config_file, WallTime anchor) {
  auto config = load_config(config_file);
  if (!config) throw std::runtime_error(config.error().message);
  Daemon(std::move(*config), {.clock = Clock(fast_time(anchor), month_speed)}).run();
  return 0;
}

void measure_month() {
  const WallTime anchor = Clock().now().wall;
  MockFleet fleet(8, 2, {.clock = [anchor] { return fast_time(anchor); }});
  test::Host& host = fleet.host;
  host.process.emplace(
      std::vector<std::string>{std::filesystem::canonical("/proc/self/exe"), "fast-daemon",
                               host.config_file, std::to_string(anchor.time_since_epoch().count())},
      host.variables);
  if (!test::wait_until([&] { return host.leads(); }))
    throw std::runtime_error(host.process->err());

  fmt::print(
      "\nTen targets for a month, at {} times real speed, with a lease and a status each hour or "
      "so\n",
      month_speed);
  int leases = 0;
  for (const int day : {2, 5, 10, 15, 20, 25, 30}) {
    while (fast_time(anchor) < anchor + std::chrono::days{day}) {
      const std::string id = std::to_string(++leases);
      host.call(
          "POST", "/v1/leases",
          fmt::format(
              R"({{"target": "{}", "job": "job_{}", "id": "{}", "ttl": "2h", "expected": "30m"}})",
              MockFleet::warehouse(leases % 8), leases % 24, id));
      std::this_thread::sleep_for(150ms);
      host.call("DELETE", "/v1/leases/" + id);
      host.call("GET", "/v1/targets");
    }
    const Counters counters(host);
    fmt::print("  Day {:>2}: {:.1f} MiB of heap and stacks, after {} polls\n", day,
               fleet.mebibytes("Anonymous"),
               counters.calls("poll_warehouses") + counters.calls("poll_runner"));
  }
}

}  // namespace breakeven::bench

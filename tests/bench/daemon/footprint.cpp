#include <fmt/core.h>

#include <thread>

#include "daemon/loop/clock.hpp"
#include "tests/bench/daemon/fleet.hpp"
#include "tests/rig/socket.hpp"

namespace breakeven::bench {
namespace {

constexpr Duration warm_up = 15s;
constexpr Duration window = 60s;

struct Footprint {
  double cpu_percent = 0;
  double pss = 0;
};

// From the request leaving the client to its ALTER reaching the mock, for an override or a lease.
std::vector<double> times_to_alter(MockFleet& fleet, int warehouses, bool by_lease) {
  std::vector<double> times;
  test::Socket socket(fleet.host.port);
  for (int index = by_lease ? 1 : 0; index < std::min(warehouses, 400); index += 2) {
    const std::string name = MockFleet::warehouse(index);
    const WallTime sent = fleet.cloud.world()->now();
    socket.send(
        by_lease ? test::Socket::request("POST", "/v1/leases", test::Host::operator_token,
                                         R"({"job": "j", "size": "XL", "target": ")" + name + "\"}")
                 : test::Socket::request("PUT", "/v1/targets/" + name + "/override",
                                         test::Host::operator_token,
                                         R"({"size": "XL", "for": "1h", "reason": "r"})"));
    if (test::status_of(socket.receive()) != 200) throw std::runtime_error("refused: " + name);
    const auto has_arrived = [&] {
      for (const mock::Write& write : fleet.cloud.writes()) {
        if (write.target != name || write.at < sent || write.text.find("X-L") == std::string::npos)
          continue;
        times.push_back(static_cast<double>((write.at - sent).count()));
        return true;
      }
      return false;
    };
    if (!test::wait_until(has_arrived)) throw std::runtime_error("no ALTER for " + name);
  }
  return times;
}

Footprint measure_fleet(int warehouses, int runners) {
  MockFleet fleet(warehouses, runners);
  fleet.start();
  std::this_thread::sleep_for(warm_up);
  const Counters before(fleet.host);
  const auto listings = fleet.cloud.warehouse_listings();
  const double cpu = fleet.cpu_seconds();
  std::this_thread::sleep_for(window);
  const Footprint footprint{100 * (fleet.cpu_seconds() - cpu) / to_seconds(window),
                            fleet.mebibytes("Pss")};
  const double rss = fleet.mebibytes("Rss");
  const auto shows = static_cast<double>(fleet.cloud.warehouse_listings() - listings);
  const Counters after(fleet.host);
  const auto added = [&](const char* call) { return after.calls(call) - before.calls(call); };

  fmt::print("\n{} warehouses and {} runners, for {}\n", warehouses, runners,
             format_duration(window));
  fmt::print("  CPU                       {:.2f}% of a core\n", footprint.cpu_percent);
  fmt::print("  Memory                    {:.1f} MiB PSS, {:.1f} MiB RSS\n", footprint.pss, rss);
  fmt::print("  Snowflake polls per tick  {:.2f} in {} ticks\n", shows / added("poll_warehouses"),
             added("poll_warehouses"));
  fmt::print("  Runner polls              {}\n", added("poll_runner"));
  fmt::print("  p99 tick lateness         {}\n", after.lateness_since(before));
  for (const bool by_lease : {false, true}) {
    const auto times = times_to_alter(fleet, warehouses, by_lease);
    fmt::print("  {:<25} median {} ms, p99 {} ms in {}\n",
               by_lease ? "Lease to ALTER" : "Override to ALTER", percentile(times, 0.5),
               percentile(times, 0.99), times.size());
  }
  return footprint;
}

}  // namespace

void measure_footprint() {
  measure_fleet(8, 2);
  const Footprint small = measure_fleet(100, 20);
  const Footprint large = measure_fleet(1'000, 200);
  fmt::print("\nTen times the targets take {:.1f} times the CPU and {:.1f} times the memory.\n",
             large.cpu_percent / small.cpu_percent, large.pss / small.pss);
}

}  // namespace breakeven::bench

#include "analysis/replay/unhindered.hpp"

#include <gtest/gtest.h>

#include "analysis/replay/workload.hpp"
#include "simulation/random.hpp"
#include "tests/analysis/exports.hpp"

namespace breakeven::analysis {
namespace {

// A history, ready to be run again.
struct Recorded {
  Recorded(const Export& rows, const KnownSettings& given)
      : history(rows.history()),
        today(today_of(history, history.warehouses[0], {.given = given}, {})),
        workload(history, history.warehouses[0].queries, today) {}

  // Queueing is left out.
  [[nodiscard]] double mean_runtime(
      const std::function<void(sim::WarehouseSpec&)>& change = {}) const {
    Trial trial{today.spec, today.resizes};
    if (change) change(trial.spec);
    const sim::WarehouseTotals totals = workload.run(trial).totals;
    return to_seconds(totals.latency.mean() - totals.queueing.mean());
  }

  QueryHistory history;
  Today today;
  Workload workload;
};

void never_suspend(sim::WarehouseSpec& spec) { spec.auto_suspend = 0s; }
void suspend_soon(sim::WarehouseSpec& spec) { spec.auto_suspend = 30s; }

// Each hour a statement takes 8 s after a resume, and 2 s three times more.
Export hourly_visits(const std::string& hash, const std::string& cold, const std::string& warm) {
  Export rows;
  rows.every(1h, 10h, {.runtime = 8s, .hash = hash, .from_cache = cold});
  for (const Duration at : {2min, 4min, 6min}) {
    rows.every(1h, 10h, {.at = at, .runtime = 2s, .hash = hash, .from_cache = warm});
  }
  return rows;
}

TEST(Unhindered, AnUnchangedWarehouseReplaysToItsRecordedTimes) {
  for (std::uint64_t seed = 1; seed <= 24; ++seed) {
    sim::Random random(seed);
    Export rows;
    Duration at{};
    Duration total{};
    constexpr int count = 600;
    for (int i = 0; i < count; ++i) {
      at += random.gap(random.chance(0.02) ? 10min : 2000ms);
      Ran row{.at = at, .runtime = random.around(6s, 1)};
      row.cluster = seed % 4 == 0 ? 0 : random.between(1, 2);
      if (seed % 3 != 0) row.hash = std::to_string(random.between(1, 60));
      if (seed % 3 == 1) row.from_cache = random.chance(0.7) ? "0.9" : "0";
      rows.add(row);
      total += row.runtime;
    }
    const Recorded recorded(rows, {.auto_suspend = 1min, .clusters = CountRange{1, 2}});
    EXPECT_NEAR(recorded.mean_runtime() * count / to_seconds(total), 1, 0.02) << seed;
  }
}

TEST(Unhindered, StatementsThatSharedAClusterAreFasterApart) {
  Export rows;
  for (int i = 0; i < 2; ++i)
    rows.every(5min, 1h, {.runtime = 13s, .hash = "a", .from_cache = "0"});
  const Recorded recorded(rows, {.auto_suspend = 10min});
  EXPECT_NEAR(recorded.mean_runtime(), 13, 0.01);
  EXPECT_NEAR(recorded.mean_runtime([](auto& spec) { spec.clusters = CountRange{2, 2}; }), 10,
              0.01);
}

TEST(Unhindered, TheColdFactorIsMeasuredFromRunsOfTheSameStatement) {
  for (const auto& [cold, warm] : {std::pair{"0", "0.97"}, {"0,1", "1"}, {"", ""}, {"n/a", "85"}}) {
    const Recorded recorded(hourly_visits("a", cold, warm), {.auto_suspend = 5min});
    EXPECT_TRUE(recorded.workload.cold_factor_measured());
    EXPECT_NEAR(recorded.workload.cold_factor(), 4, 1e-6) << cold;
    EXPECT_NEAR(recorded.mean_runtime(), 3.5, 0.01);
    EXPECT_NEAR(recorded.mean_runtime(suspend_soon), 8, 0.01);
    EXPECT_NEAR(recorded.mean_runtime(never_suspend), 2.15, 0.01);
  }
  const Recorded unnamed(hourly_visits("", "", ""), {.auto_suspend = 5min});
  EXPECT_FALSE(unnamed.workload.cold_factor_measured());
  EXPECT_EQ(unnamed.workload.cold_factor(), usual_cold_factor);
}

TEST(Unhindered, WorkThatNeverHitTheCacheLosesNothingWithIt) {
  const Recorded recorded(hourly_visits("a", "0", "0"), {.auto_suspend = 5min});
  EXPECT_NEAR(recorded.mean_runtime(suspend_soon), 3.5, 0.01);
  EXPECT_NEAR(recorded.mean_runtime(never_suspend), 3.5, 0.01);
}

TEST(Unhindered, AStatementThatRanOnceOnAWarmCacheNeedsThatCache) {
  Export rows = hourly_visits("a", "0", "1");
  for (int hour = 0; hour < 10; ++hour) {
    rows.add(
        {.at = hour * 1h + 8min, .runtime = 2s, .hash = std::to_string(hour), .from_cache = "1"});
  }
  const Recorded recorded(rows, {.auto_suspend = 5min});
  EXPECT_NEAR(recorded.mean_runtime(), 3.2, 0.01);
  EXPECT_NEAR(recorded.mean_runtime(suspend_soon), 8, 0.01);
}

}  // namespace
}  // namespace breakeven::analysis

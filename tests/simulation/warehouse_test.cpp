#include "simulation/warehouse.hpp"

#include <gtest/gtest.h>

#include "simulation/traffic.hpp"
#include "simulation/world.hpp"

namespace breakeven::sim {
namespace {

class SimulatedWarehouse : public testing::Test {
 protected:
  // With no cold cache, so that the times are round.
  Warehouse& make(WarehouseSpec spec) {
    spec.name = "W";
    spec.cold_slowdown = 1;
    return world.add_warehouse(std::move(spec));
  }
  double node_seconds() { return world.warehouse("W").credits().value() * 3600; }

  World world;
};

TEST_F(SimulatedWarehouse, ResumesRunsAndSuspendsItself) {
  Warehouse& w = make({.size = Size::small, .auto_suspend = 2min});
  w.run(100s);
  EXPECT_EQ(w.state(), WarehouseState::resuming);
  world.run_for(220s);
  EXPECT_EQ(w.state(), WarehouseState::started);
  world.run_for(1h);
  EXPECT_EQ(w.state(), WarehouseState::suspended);
  EXPECT_NEAR(node_seconds(), 2 * 220, 1e-6);
  EXPECT_NEAR(w.totals().idle_credits.value() * 3600, 2 * 120, 1e-6);
  EXPECT_EQ(w.totals().latency.longest(), 101s);
}

TEST_F(SimulatedWarehouse, EachResumeIsBilledAMinute) {
  Warehouse& w = make({});
  for (int i = 0; i < 2; ++i) {
    w.run(2s);
    world.run_for(10s);
    EXPECT_FALSE(w.suspend());
  }
  EXPECT_EQ(w.suspend()->fault, Fault::already_suspended);
  EXPECT_NEAR(node_seconds(), 120, 1e-6);
}

TEST_F(SimulatedWarehouse, AnUpsizeHelpsOnlyLaterStatements) {
  Warehouse& w = make({.started = true});
  const Work work{.runtime = 160s, .speedup = 1.6, .shares = false};
  w.submit({world.now(), work});
  w.alter({.size = Size::small});
  EXPECT_EQ(w.state(), WarehouseState::resizing);
  w.submit({world.now() + 5s, work});
  world.run_for(5min);
  const auto rows = w.history({}, 10);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_EQ(rows[0].execution, 100s);
  EXPECT_EQ(rows[1].execution, 160s);
}

TEST_F(SimulatedWarehouse, ADownsizeBillsTheOldNodesUntilTheirStatementsEnd) {
  Warehouse& w = make({.size = Size::medium, .started = true});
  w.run(100s);
  w.alter({.size = Size::xsmall});
  EXPECT_TRUE(w.reading().quiescing);
  world.run_for(150s);
  EXPECT_FALSE(w.reading().quiescing);
  EXPECT_NEAR(node_seconds(), 4 * 100 + 50, 1e-6);
}

TEST_F(SimulatedWarehouse, AStatementWaitsForADrainWhichIsBilled) {
  Warehouse& w = make({.started = true, .resume_ends_drain = false});
  w.run(90s);
  w.suspend();
  w.run(5s);
  EXPECT_FALSE(w.resume());
  world.run_for(89s);
  EXPECT_EQ(w.state(), WarehouseState::suspending);
  EXPECT_EQ(w.reading().running, 1);
  EXPECT_EQ(w.reading().queued, 1);
  world.run_for(10s);
  EXPECT_EQ(w.totals().latency.longest(), 96s);
  EXPECT_NEAR(node_seconds(), 90 + 60, 1e-6);
}

TEST_F(SimulatedWarehouse, AResumeEndsADrain) {
  Warehouse& w = make({.started = true});
  w.run(90s);
  w.suspend();
  w.run(5s);
  EXPECT_FALSE(w.resume());
  EXPECT_EQ(w.state(), WarehouseState::started);
  EXPECT_EQ(w.running(), 2);
  world.run_for(100s);
  EXPECT_NEAR(node_seconds(), 100, 1e-6);
}

TEST_F(SimulatedWarehouse, SuspendingAbortsNothing) {
  Warehouse& w = make({.started = true});
  w.run(90s);
  w.suspend();
  EXPECT_EQ(w.state(), WarehouseState::suspending);
  world.run_for(5min);
  EXPECT_EQ(w.totals().latency.count(), 1);
  EXPECT_NEAR(node_seconds(), 90, 1e-6);
}

TEST_F(SimulatedWarehouse, StandardAddsClustersForAQueueAndDropsThemInCalm) {
  Warehouse& w = make({.clusters = CountRange{1, 3}, .started = true});
  w.run(2min, 30);
  world.run_for(5s);
  EXPECT_EQ(w.started_clusters(), 2);
  world.run_for(20s);
  EXPECT_EQ(w.started_clusters(), 3);
  EXPECT_EQ(w.queued(), 6);
  world.run_for(8min);
  EXPECT_EQ(w.started_clusters(), 1);
}

TEST_F(SimulatedWarehouse, EconomyWaitsForSixMinutesOfWork) {
  Warehouse& w = make({.clusters = CountRange{1, 2}, .scaling_policy = ScalingPolicy::economy});
  w.run(2min, 24);
  world.run_for(10s);
  EXPECT_EQ(w.started_clusters(), 1);
  w.run(2min, 8);
  world.run_for(5s);
  EXPECT_EQ(w.started_clusters(), 2);
}

TEST_F(SimulatedWarehouse, RefusesWhatSnowflakeRefuses) {
  Warehouse& w = make({.size = Size::large, .clusters = CountRange{1, 100}});
  EXPECT_TRUE(w.alter({.size = Size::x2large}));
  EXPECT_TRUE(w.alter({.clusters = CountRange{3, 2}}));
  EXPECT_EQ(w.size(), Size::large);
  EXPECT_FALSE(w.alter({.size = Size::x2large, .clusters = CountRange{1, 40}}));
  EXPECT_TRUE(make({.clusters = std::nullopt}).alter({.clusters = CountRange{1, 2}}));
  EXPECT_TRUE(make({.unsupported_type = "ADAPTIVE"}).alter({.size = Size::small}));
  EXPECT_TRUE(make({.hardware = Hardware::gen2}).alter({.size = Size::x5large}));
}

TEST_F(SimulatedWarehouse, StatementsFailWithoutAutoResumeOrPastATimeout) {
  Warehouse& w = make({.auto_resume = false, .parameters = {1, 1min, 10s}});
  w.run(5s);
  EXPECT_EQ(w.totals().failed, 1);
  w.resume();
  w.run(2min, 2);
  world.run_for(62s);
  EXPECT_EQ(w.totals().failed, 3);
  EXPECT_TRUE(w.drained());
}

TEST_F(SimulatedWarehouse, AColdCacheSlowsTheFirstWork) {
  Warehouse& w = world.add_warehouse({.name = "W", .started = true});
  w.run(100s, 2);
  world.run_for(5min);
  EXPECT_EQ(w.totals().latency.total(), 207500ms);
}

TEST_F(SimulatedWarehouse, ASpentMonitorSuspendsAndBlocks) {
  Warehouse& w = make({.auto_suspend = 0s, .started = true, .resource_monitor = "M"});
  world.add_monitor({.name = "M", .quota = Credits{1}});
  world.run_for(2h);
  EXPECT_EQ(w.state(), WarehouseState::suspended);
  EXPECT_EQ(w.resume()->fault, Fault::blocked_by_monitor);
  EXPECT_NEAR(world.monitors().at(0).used->value(), 1, 0.02);
}

TEST_F(SimulatedWarehouse, ReadingHistoryWakesItAndPollingDoesNot) {
  Warehouse& w = make({.history_rows = 3});
  world.add_task({"T", "W", world.now(), 1h, {.runtime = 5s}});
  world.run_for(5h + 30min);
  world.perform({.action = PollWarehouses{}});
  EXPECT_EQ(w.state(), WarehouseState::suspended);
  const auto history = std::get<History>(world.perform({.action = ReadHistory{{{"W"}}, "W"}}));
  EXPECT_EQ(w.state(), WarehouseState::resuming);
  ASSERT_EQ(history.rows.at("W").size(), 3U);
  EXPECT_EQ(history.rows.at("W")[0].job, "T");
  EXPECT_EQ(world.task_runs().at(0).due, default_start + 6h);
  EXPECT_EQ(world.metering({}).size(), 3U);
}

TEST_F(SimulatedWarehouse, RandomChangesLoseNoStatementAndTheAccountsAgree) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Random random(seed);
    Warehouse& w = make({.auto_suspend = 1min, .timeline_step = 10min});
    const Traffic traffic{.gap = 4min, .burst = {1, 40}, .within_burst = 1s, .runtime = 20s};
    const auto tasks = [&] { return tasks_of(traffic, seed, world.now(), world.now() + 2h); };
    int submitted = 0;
    for (const auto copy = tasks(); copy();) ++submitted;
    w.feed(statements_of(tasks(), {}));
    for (int i = 0; i < 100; ++i) {
      world.run_for(random.between(0s, 2min));
      const int least = random.between(1, 2);
      w.alter({.size = size_at(random.between(0, 3)),
               .clusters = CountRange{least, least + random.between(0, 2)}});
      if (random.chance(0.2)) w.suspend();
    }
    world.run_for(4h);
    ASSERT_EQ(w.totals().latency.count(), submitted) << seed;
    ASSERT_EQ(w.state(), WarehouseState::suspended) << seed;
    Credits sampled;
    for (const Sample& sample : w.timeline()) sampled += sample.credits;
    Credits metered;
    for (const MeteredHour& hour : w.metering()) metered += hour.credits;
    ASSERT_NEAR(sampled.value(), w.credits().value(), 1e-9) << seed;
    ASSERT_NEAR(metered.value(), w.credits().value(), 1e-9) << seed;
  }
}

TEST_F(SimulatedWarehouse, OneReadGivesSeveralHistoriesAndNeverListsItself) {
  Warehouse& w = make({.started = true, .query_acceleration = true});
  Warehouse& live = world.add_warehouse({.name = "LIVE", .reports_cache = false});
  world.add_warehouse({.name = "HIDDEN", .may_monitor = false}).run(1s);
  w.submit({.at = world.now(), .work = {.runtime = 2s, .reads = 1}, .hash = 7});
  live.run(1s);
  const ReadHistory read{{{"W"}, {"LIVE"}, {"HIDDEN"}, {"GONE"}}, "W"};
  world.run_for(1min);
  world.perform({.action = read});
  EXPECT_EQ(w.running(), 1);
  EXPECT_EQ(live.running(), 0);
  world.run_for(1min);
  const auto rows = std::get<History>(world.perform({.action = read})).rows;
  ASSERT_EQ(rows.size(), 2U);
  ASSERT_EQ(rows.at("W").size(), 1U);
  EXPECT_EQ(rows.at("W")[0].statement, 7U);
  EXPECT_EQ(rows.at("W")[0].from_cache, Real{0});
  EXPECT_EQ(rows.at("LIVE").at(0).from_cache, std::nullopt);
  EXPECT_EQ(rows.at("LIVE").at(0).queued, 1s);
  EXPECT_EQ(w.totals().latency.count(), 1);
  EXPECT_EQ(w.reading().query_acceleration, true);
}

TEST_F(SimulatedWarehouse, StatementsOnOneClusterSlowEachOther) {
  const auto times = [&](WarehouseSpec spec) {
    spec.started = true;
    Warehouse& w = make(spec);
    w.submit({world.now(), {.runtime = 100s}});
    w.submit({world.now() + 10s, {.runtime = 10s}});
    w.run(1min);
    world.run_for(5min);
    std::vector<Duration> found;
    for (const HistoryRow& row : w.history({}, 10)) found.push_back(row.execution);
    return found;
  };
  EXPECT_EQ(times({}), (std::vector<Duration>{13s, 60s, 103s}));
  EXPECT_EQ(times({.slowing = 1}), (std::vector<Duration>{20s, 60s, 110s}));
  EXPECT_EQ(times({.slowing = 0}), (std::vector<Duration>{10s, 60s, 100s}));
  EXPECT_EQ(times({.clusters = CountRange{3, 3}}), (std::vector<Duration>{10s, 60s, 100s}));
}

TEST_F(SimulatedWarehouse, ATimeoutCountsTheSlowingAndEndsIt) {
  Warehouse& w = make({.started = true, .parameters = {.statement_timeout = 1min}, .slowing = 1});
  w.submit({world.now(), {.runtime = 1s}});
  w.submit({world.now() + 10s, {.runtime = 50s}});
  w.submit({world.now() + 30s, {.runtime = 30s}});
  world.run_for(5min);
  EXPECT_EQ(w.totals().failed, 1);
  EXPECT_EQ(w.totals().latency.total(), 1s + 50s);
}

TEST_F(SimulatedWarehouse, EachStatementGetsExactlyItsWorkDone) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Random random(seed);
    Warehouse& w = make({.clusters = CountRange{1, 2}});
    std::vector<Finished> all;
    w.watch([&](const Finished& finished) { all.push_back(finished); });
    for (std::uint32_t i = 0; i < 40; ++i) {
      w.submit({world.now() + random.between(0s, 20s), {.runtime = 1s + i * 100ms}, 0, i});
    }
    world.run_for(1h);
    ASSERT_EQ(all.size(), 40U);
    for (const Finished& one : all) {
      std::map<WallTime, int> changes;
      for (const Finished& other : all) {
        if (other.cluster != one.cluster) continue;
        ++changes[std::clamp(other.started, one.started, one.ended)];
        --changes[std::clamp(other.ended, one.started, one.ended)];
      }
      double done = 0;
      int running = 0;
      WallTime last = one.started;
      for (const auto& [at, change] : changes) {
        done += to_seconds(at - std::exchange(last, at)) / (1 + 0.3 * (running - 1));
        running += change;
      }
      ASSERT_NEAR(done, 1 + one.serial * 0.1, 0.002) << seed;
    }
  }
}

TEST_F(SimulatedWarehouse, DataIsSlowUntilReadAndAgainAfterASuspensionOrResize) {
  Warehouse& w = world.add_warehouse({.name = "W", .started = true, .cold_slowdown = 4});
  const auto time_to_read = [&](DataId data) {
    w.submit({world.now() + 5s, {.runtime = 10s, .speedup = 1, .reads = data}});
    world.run_for(1min);
    const HistoryRow row = w.history({}, 1).at(0);
    const std::optional from_cache = Real{row.execution == 10s ? 1.0 : 0.0};
    EXPECT_EQ(row.from_cache, data == no_data ? std::nullopt : from_cache);
    return row.execution;
  };
  EXPECT_EQ(time_to_read(1), 40s);
  EXPECT_EQ(time_to_read(1), 10s);
  EXPECT_EQ(time_to_read(2), 40s);
  EXPECT_EQ(time_to_read(1), 10s);
  EXPECT_EQ(time_to_read(no_data), 10s);
  w.suspend();
  EXPECT_EQ(time_to_read(1), 40s);
  for (const Size size : {Size::small, Size::xsmall}) {
    w.alter({.size = size});
    EXPECT_EQ(time_to_read(1), 40s);
    w.alter({.size = size});
    EXPECT_EQ(time_to_read(1), 10s);
  }
}

TEST(SimulatedWork, ScalesByItsLengthBothWays) {
  const auto at = [](Duration runtime, Size size, double scaling = 1) {
    return Work{.runtime = runtime, .size = Size::medium, .scaling = scaling}.runtime_at(size);
  };
  EXPECT_EQ(at(20min, Size::xlarge), 5min);
  EXPECT_EQ(at(20min, Size::xsmall), 80min);
  EXPECT_EQ(at(100ms, Size::large), 98ms);
  EXPECT_EQ(at(100ms, Size::small), 102ms);
  EXPECT_EQ(at(20min, Size::xlarge, 0), 20min);
  EXPECT_EQ(at(20min, Size::small, 0.25), 25min);
  for (Duration runtime = 50ms; runtime < 5min; runtime = runtime * 3 / 2) {
    const Work smaller{.runtime = at(runtime, Size::xsmall)};
    EXPECT_NEAR(to_seconds(smaller.runtime_at(Size::medium)) / to_seconds(runtime), 1, 0.005);
  }
}

TEST(SimulatedWork, StopsScalingAndSpills) {
  const Work work{100s, Size::medium, 2, Size::large, Size::medium};
  EXPECT_EQ(work.runtime_at(Size::large), 50s);
  EXPECT_EQ(work.runtime_at(Size::x2large), 50s);
  EXPECT_EQ(work.runtime_at(Size::small), 340s);
  EXPECT_EQ(work.runtime_at(Size::small, 4), 200s);
}

TEST(SimulatedWaits, PercentilesAreWithinTwoPercent) {
  Waits waits;
  for (int i = 1; i <= 10'000; ++i) waits.add(i * 37ms);
  for (const double fraction : {0.001, 0.5, 0.95, 1.0}) {
    EXPECT_NEAR(to_seconds(waits.percentile(fraction)), 370 * fraction, 7.4 * fraction);
  }
}

}  // namespace
}  // namespace breakeven::sim

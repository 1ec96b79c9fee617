#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

TEST(History, IsReadRarelyAndWakesNothing) {
  Scene scene({.name = "W"});
  int reads = 0;
  scene.network = [&](const Command& command) {
    if (std::holds_alternative<ReadHistory>(command.action)) {
      ++reads;
      EXPECT_EQ(scene.real.state(), WarehouseState::started);
      EXPECT_EQ(scene.real.queued(), 0);
    }
    return sim::Delivery{};
  };
  feed(scene, {.gap = 3min, .runtime = 20s}, 24h);
  scene.run_for(24h);
  EXPECT_GE(reads, 5);
  EXPECT_LE(reads, 24 + 20) << "hourly, after a quicker start";
}

TEST(History, WithoutThePrivilegeItIsMentionedOnce) {
  Scene scene;
  scene.fail_for(48h, Fault::denied, [](const Command& command) {
    return std::holds_alternative<ReadHistory>(command.action);
  });
  feed(scene, {.gap = 3min, .runtime = 20s}, 24h);
  scene.run_for(24h);
  EXPECT_EQ(scene.decided("history_unavailable"), 1);
  EXPECT_EQ(scene.status("W").health, Health::ok);
}

TEST(History, CostsUnderHalfAPercentThroughTimeoutsAndRestarts) {
  for (const bool times_out : {false, true}) {
    sim::Harness daemon({.history_warehouse = "ADMIN", .warehouses = {{.name = "W"}}});
    sim::Warehouse& real = daemon.add_warehouse({.name = "W", .size = Size::large});
    const sim::Warehouse& host = daemon.add_warehouse({.name = "ADMIN", .auto_suspend = 1min});
    real.feed(sim::statements_of(sim::tasks_of({.gap = 1min}, 1, daemon.now()), {}));
    daemon.network = [&](const Command& command) -> sim::Delivery {
      if (!times_out || !is_a<ReadHistory>(command)) return {};
      return {.back = 20s, .failure = Failure{Fault::unknown_outcome, "timed out"}};
    };
    for (int restarts = 0; restarts < 72; ++restarts) {
      daemon.run_for(20min);
      daemon.restart();
      ASSERT_LE(host.credits(), real.credits() * 0.005) << restarts;
    }
    EXPECT_GT(host.credits(), Credits{});
  }
}

TEST(History, IsReadOnceForManyWarehouses) {
  Settings settings;
  for (const char* name : {"A", "B", "C"}) settings.warehouses.push_back({.name = name});
  sim::Harness daemon(settings);
  for (const char* name : {"A", "B", "C"}) daemon.add_warehouse({.name = name}).run(10s);
  std::size_t most = 0;
  daemon.network = [&](const Command& command) {
    if (const auto* read = std::get_if<ReadHistory>(&command.action))
      most = std::max(most, read->wanted.size());
    return sim::Delivery{};
  };
  daemon.run_for(10min);
  EXPECT_EQ(most, 3U);
}

TEST(History, ThatIsTruncatedIsReported) {
  Scene scene({.name = "W"});
  feed(scene, {.gap = 20s, .runtime = 2s}, 6h);
  scene.run_for(2h);
  EXPECT_EQ(scene.decided("history_truncated"), 0);
  scene.on_answer = [](const Command&, Answer& answer) {
    if (auto* history = std::get_if<History>(&answer)) history->truncated.insert("W");
  };
  scene.run_for(2h);
  EXPECT_GE(scene.decided("history_truncated"), 1);
}

TEST(History, ThatRepeatsItselfIsCountedOnceAndInTheEndNotTrusted) {
  Scene scene({.name = "W"});
  std::optional<History> first;
  scene.on_answer = [&](const Command&, Answer& answer) {
    auto* history = std::get_if<History>(&answer);
    if (history != nullptr && !first && !history->rows["W"].empty()) first = *history;
    if (history != nullptr && first) *history = *first;
  };
  feed(scene, {.gap = 3min, .runtime = 90s}, 48h);
  scene.run_for(36h);
  scene.clear_log();
  scene.run_for(12h);
  EXPECT_TRUE(scene.sent<SuspendWarehouse>().empty());
}

TEST(HistoryReads, GoOnAfterWarehousesAreRemovedInMidRead) {
  sim::Harness daemon({});
  int reads = 0;
  daemon.network = [&](const Command& command) {
    reads += is_a<ReadHistory>(command) ? 1 : 0;
    return sim::Delivery{.back = is_a<ReadHistory>(command) ? 50s : 100ms};
  };
  for (int i = 1; i <= 6; ++i) {
    const std::string name = "W" + std::to_string(i);
    daemon.add_warehouse({.name = name, .size = Size::x4large}).run(24h);
    daemon.reload({.warehouses = {{.name = name}}});
    ASSERT_TRUE(daemon.run_till([&] { return reads >= i; }, 4h));
  }
}

TEST(HistoryReads, RunOnTheWarehouseThatTheConfigMeans) {
  for (const char* stored : {"ADMIN_WH", "admin_wh"}) {
    sim::Harness daemon({.history_warehouse = "admin_wh", .warehouses = {{.name = "W"}}});
    daemon.add_warehouse({.name = "W", .size = Size::x4large}).run(1h);
    const sim::Warehouse& host = daemon.add_warehouse({.name = stored});
    daemon.run_for(30min);
    EXPECT_GE(host.totals().resumes, 1) << stored;
    EXPECT_EQ(daemon.decided("history_unavailable"), 0);
  }
}

TEST(Polls, OfAHundredBurstyWarehousesAreUnderThirtyThousandADay) {
  Settings settings;
  for (int i = 0; i < 100; ++i) settings.warehouses.push_back({.name = std::to_string(i)});
  sim::Harness daemon(settings);
  for (int i = 0; i < 100; ++i) {
    const sim::Traffic bursts{.gap = 4min, .burst = {1, 6}, .within_burst = 3s, .runtime = 4s};
    daemon.add_warehouse({.name = std::to_string(i)})
        .feed(sim::statements_of(sim::tasks_of(bursts, i, daemon.now()), {}));
  }
  daemon.run_for(10min);
  int shows = 0;
  daemon.network = [&](const Command& command) {
    shows += is_a<PollWarehouses>(command) ? 1 : 0;
    return sim::Delivery{};
  };
  daemon.run_for(30min);
  EXPECT_LE(shows * 48, 30'000);
}

TEST(Polls, AreThreeTimesAsFarApartAsASlowShowTakes) {
  Scene scene({.name = "W"});
  feed(scene, {.gap = 30s, .runtime = 2s}, 2h);
  int shows = 0;
  scene.network = [&](const Command& command) {
    shows += is_a<PollWarehouses>(command) ? 1 : 0;
    return sim::Delivery{.there = 0s, .back = 1900ms};
  };
  scene.run_for(1h);
  EXPECT_LE(shows, 1h / (3 * 1900ms) + 1);
}

}  // namespace
}  // namespace breakeven

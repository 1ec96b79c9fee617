#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

WarehouseSettings no_smaller_than_rest() {
  WarehouseSettings config = resizable();
  config.sizes->min = Size::medium;
  config.hour_value.reset();
  return config;
}

TEST(WarehouseConduct, AnIdleWarehouseSuspendsAfterItsPaidMinuteAndStaysSuspended) {
  Scene scene;
  scene.real.run(5s);
  scene.run_for(1h);
  EXPECT_EQ(scene.writes().size(), 1U);
  EXPECT_EQ(scene.real.totals().resumes, 1);
  EXPECT_GE(scene.real.totals().uptime, 59s);
  EXPECT_LE(scene.real.totals().uptime, 62s);
  const auto status = std::get<WarehouseStatus>(scene.status("W").detail);
  EXPECT_NEAR(status.spent.value(), scene.real.credits().value(), 0.002);
  EXPECT_NEAR(status.saved.value(), 4 * 545 / 3600.0, 0.02);
}

TEST(WarehouseConduct, AClockJumpIsNoResume) {
  Scene scene;
  scene.real.run(5min);
  scene.run_for(2min);
  scene.jump_clock(-1h);
  scene.run_for(1min);
  scene.jump_clock(1h);
  scene.run_for(10min);
  EXPECT_NEAR(std::get<WarehouseStatus>(scene.status("W").detail).spent.value(),
              scene.real.credits().value(), 0.005);
}

TEST(WarehouseConduct, NeverSuspendsWhatNothingWouldWake) {
  Scene scene({.name = "W", .idle = true},
              {.name = "W", .auto_suspend = 0s, .auto_resume = false, .started = true});
  scene.run_for(1h);
  EXPECT_TRUE(scene.writes().empty());
  EXPECT_EQ(scene.status("W").decision.reason, "auto_resume_off");
}

TEST(WarehouseConduct, AnAlwaysOnWarehouseIsSuspendedOnlyIfTheConfigSaysSo) {
  Scene scene({.name = "W"}, {.name = "W", .auto_suspend = 0s, .started = true});
  scene.run_for(1h);
  EXPECT_TRUE(scene.writes().empty());
  scene.reload({.warehouses = {{.name = "W", .idle = true}}});
  scene.run_for(11min);
  EXPECT_EQ(scene.real.state(), WarehouseState::suspended);
  EXPECT_TRUE(scene.sent<AlterWarehouse>().empty());
}

TEST(WarehouseConduct, ASuspendThatFindsItSuspendedRaisesNoAlarmAndClaimsNoSaving) {
  Scene scene;
  scene.on_step = [&](const Output& output) {
    if (std::ranges::any_of(output.commands, is_write, &Command::action)) scene.real.suspend();
  };
  scene.real.run(5s);
  scene.run_for(20min);
  EXPECT_EQ(scene.writes().size(), 1U);
  EXPECT_EQ(scene.decided("write_failed") + scene.decided("write_retried"), 0);
  EXPECT_EQ(std::get<WarehouseStatus>(scene.status("W").detail).saved, Credits{});
}

TEST(WarehouseConduct, AResourceMonitorsRefusalIsShownAndNotRetriedTightly) {
  Scene scene;
  scene.fail_for(1h, Fault::blocked_by_monitor,
                 [](const Command& command) { return is_write(command.action); });
  scene.pin({.size = Size::large});
  scene.run_for(10min);
  EXPECT_EQ(scene.status("W").decision.reason, "monitor_blocked");
  EXPECT_EQ(scene.decided("monitor_blocked"), 1);
  EXPECT_LE(scene.writes().size(), 11U);
}

TEST(WarehouseConduct, APipelinesOwnUpsizeStaysUntilItsWorkEnds) {
  Scene scene(no_smaller_than_rest());
  scene.real.alter({.size = Size::xlarge});
  scene.real.run(90min);
  scene.run_for(45min);
  scene.restart();
  scene.run_for(44min);
  EXPECT_EQ(scene.real.size(), Size::xlarge);
  EXPECT_EQ(scene.decided("outside_increase"), 1);
  scene.run_for(25min);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(WarehouseConduct, AnOutsideIncreaseStaysForAnHourWithNoWork) {
  Scene scene;
  scene.real.alter({.size = Size::x4large});
  scene.run_for(59min);
  EXPECT_TRUE(scene.writes().empty());
  scene.run_for(3min);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(WarehouseConduct, AnOutsideDecreaseIsCorrectedOnceAndThenYielded) {
  Scene scene;
  scene.real.alter({.size = Size::small});
  scene.run_for(1min);
  EXPECT_EQ(scene.real.size(), Size::medium);
  scene.real.alter({.size = Size::small});
  scene.run_for(3h);
  EXPECT_EQ(scene.real.size(), Size::small);
  EXPECT_EQ(scene.decided("setting_yielded"), 1);
  EXPECT_EQ(scene.status("W").health, Health::failing);
}

TEST(WarehouseConduct, AReadingFromBeforeOurWriteProvesNoOutsideChange) {
  Scene scene;
  scene.network = [](const Command& command) {
    return sim::Delivery{.back = is_write(command.action) ? 100ms : 20s};
  };
  for (int i = 0; i < 20; ++i) {
    scene.pin({.size = i % 2 == 0 ? Size::large : Size::small}, 17s);
    scene.run_for(41s);
  }
  EXPECT_EQ(scene.decided("outside_increase") + scene.decided("outside_decrease"), 0);
}

TEST(WarehouseConduct, AWriteThatTimesOutIsObservedAndNotTakenForAStranger) {
  Scene scene;
  scene.fail_for(1s, Fault::unknown_outcome,
                 [](const Command& command) { return is_write(command.action); });
  EXPECT_TRUE(scene.lease("a", long_job).ready);
  scene.request(ReleaseLease{"a"});
  scene.run_for(1min);
  EXPECT_EQ(scene.sizes_sent().size(), 2U);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(WarehouseConduct, AWarehouseMadeAgainInheritsNothing) {
  Scene scene;
  scene.run_job(long_job, {.runtime = 40min, .size = Size::medium});
  scene.pin({.size = Size::large});
  scene.run_for(1min);
  const sim::Warehouse& again = scene.add_warehouse({.name = "W", .size = Size::medium});
  scene.run_for(1min);
  EXPECT_EQ(again.size(), Size::medium);
  EXPECT_EQ(scene.lease("a", {.job = "nightly"}).decision.reason, "first_run");
}

TEST(WarehouseConduct, AnOverrideSetAfterItWasMadeAgainIsKept) {
  Scene scene;
  scene.run_for(1s);
  const sim::Warehouse& again = scene.add_warehouse({.name = "W", .size = Size::medium});
  scene.run_for(1s);
  scene.pin({.size = Size::large});
  scene.run_for(2min);
  EXPECT_EQ(scene.decided("warehouse_recreated"), 1);
  EXPECT_EQ(again.size(), Size::large);
}

TEST(WarehouseConduct, AnInvisibleWarehouseNamesTheGrantAndOthersCarryOn) {
  sim::Harness daemon({.warehouses = {{.name = "HIDDEN"}, {.name = "seen"}}});
  daemon.add_warehouse({.name = "HIDDEN", .visible = false});
  daemon.add_warehouse({.name = "SEEN"}).run(5s);
  daemon.run_for(2min);
  EXPECT_NE(sentence_of(daemon.status("HIDDEN").decision).find("GRANT MODIFY"), std::string::npos);
  EXPECT_EQ(daemon.sent<SuspendWarehouse>().at(0).warehouse, "SEEN");
}

TEST(WarehouseConduct, TheExactNameBeatsItsUpperCaseForm) {
  sim::Harness daemon({.warehouses = {{.name = "etl"}}});
  daemon.add_warehouse({.name = "ETL"}).run(5s);
  daemon.add_warehouse({.name = "etl"}).run(5s);
  daemon.run_for(3min);
  ASSERT_EQ(daemon.writes().size(), 1U);
  EXPECT_EQ(daemon.sent<SuspendWarehouse>().at(0).warehouse, "etl");
}

TEST(WarehouseConduct, AnOutageHoldsCapacityWithoutFloodingAndControlResumes) {
  Scene scene;
  scene.lease("a", {.job = "nightly", .expected = 40min});
  scene.clear_log();
  scene.fail_for(10min, Fault::unreachable);
  scene.run_for(9min);
  EXPECT_EQ(scene.status("W").health, Health::stale);
  EXPECT_TRUE(scene.writes().empty());
  EXPECT_LE(scene.decisions().size(), 4U);
  EXPECT_LT(scene.reads(), 40);
  scene.run_for(2min);
  EXPECT_EQ(scene.status("W").health, Health::ok);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(WarehouseConduct, AMissingCountIsNotIdleness) {
  Scene scene;
  scene.on_answer = [](const Command&, Answer& answer) {
    if (auto* readings = std::get_if<std::vector<WarehouseReading>>(&answer))
      readings->at(0).running.reset();
  };
  scene.real.run(5s);
  scene.run_for(5min);
  EXPECT_TRUE(scene.writes().empty());
  EXPECT_EQ(scene.status("W").health, Health::stale);
}

TEST(WarehouseConduct, AdaptiveWarehousesAreLeftAlone) {
  Scene scene(resizable(), {.name = "W", .unsupported_type = "ADAPTIVE"});
  EXPECT_FALSE(scene.lease("a", long_job).ready);
  EXPECT_TRUE(scene.writes().empty());
  EXPECT_EQ(scene.status("W").decision.reason, "unsupported_type");
}

TEST(WarehouseConduct, StandardEditionIsResizedWithNoWordOfClusters) {
  WarehouseSettings config = resizable();
  config.clusters = CountRange{1, 4};
  Scene scene(config, {.name = "W", .size = Size::medium, .clusters = std::nullopt});
  EXPECT_TRUE(scene.lease("a", long_job).ready);
  EXPECT_EQ(scene.sent<AlterWarehouse>().at(0).change, WarehouseChange{scene.real.size()});
}

TEST(WarehouseConduct, AnUpsizeLowersTheClusterMaximumToItsCapAndGivesItBack) {
  Scene scene({.name = "W", .size = Size::large, .sizes = SizeRange{Size::large, Size::x2large}},
              {.name = "W", .size = Size::large, .clusters = CountRange{1, 100}});
  scene.lease("a", {.job = "wide", .size = Size::x2large});
  EXPECT_EQ(scene.sent<AlterWarehouse>().at(0).change,
            (WarehouseChange{Size::x2large, CountRange{1, 40}}));
  scene.request(ReleaseLease{"a"});
  scene.run_for(1min);
  EXPECT_EQ(scene.sent<AlterWarehouse>().at(1).change,
            (WarehouseChange{Size::large, CountRange{1, 100}}));
}

TEST(WarehouseConduct, ConfiguredTimeoutsAreKeptInPlace) {
  Scene scene({.name = "W", .auto_suspend = 2min, .statement_timeout = 1h, .queued_timeout = 5min});
  scene.real.alter({.auto_suspend = 1h, .statement_timeout = 9h});
  scene.run_for(11min);
  EXPECT_EQ(scene.real.spec().auto_suspend, 2min);
  EXPECT_EQ(scene.real.spec().parameters.statement_timeout, 1h);
  EXPECT_EQ(scene.real.spec().parameters.queued_timeout, 5min);
  scene.clear_log();
  scene.run_for(1h);
  EXPECT_TRUE(scene.writes().empty());
}

TEST(WarehouseConduct, OneShowServesEveryWarehouse) {
  const auto reads_for = [](int count) {
    Settings settings;
    for (int i = 0; i < count; ++i)
      settings.warehouses.push_back({.name = "W" + std::to_string(i)});
    sim::Harness daemon(settings);
    for (const WarehouseSettings& config : settings.warehouses)
      daemon.add_warehouse({.name = config.name});
    daemon.run_for(10min);
    return daemon.reads();
  };
  EXPECT_EQ(reads_for(200), reads_for(1));
}

}  // namespace
}  // namespace breakeven

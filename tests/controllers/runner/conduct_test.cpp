#include "tests/controllers/runner/rig.hpp"

namespace breakeven::runner_tests {
namespace {

using testing::IsEmpty;

TEST(RunnerConduct, AWantedCountBelowTheMinimumMakesNoCall) {
  Rig rig;
  rig.etl.run(2h, 3);
  rig.run_for(1h);
  EXPECT_THAT(rig.counts(), IsEmpty());
  EXPECT_EQ(rig.reason(), "count_at_minimum");
  EXPECT_EQ(rig.decisions().size(), 1U);
}

TEST(RunnerConduct, SendsNoSecondChangeWhileOneIsInFlight) {
  Rig rig;
  rig.network = [](const Command& command) {
    return sim::Delivery{.there = is_a<SetCount>(command) ? 35s : 1s};
  };
  rig.etl.run(1h, 100);
  rig.run_for(30s);
  EXPECT_EQ(rig.writes().size(), 1U);
  rig.run_for(1min);
  EXPECT_EQ(rig.decided("count_changed_outside"), 0);
}

TEST(RunnerConduct, ASilentInstanceIsUnknownLoadAndNotIdle) {
  Rig rig(pausing(), {.count = 5});
  rig.etl.find("etl-3")->silent = true;
  rig.run_for(1h);
  EXPECT_THAT(rig.counts(), IsEmpty());
  EXPECT_EQ(rig.reason(), "load_unknown");
  EXPECT_EQ(rig.status("etl").health, Health::stale);
  rig.etl.run(1h, 150);
  rig.run_for(20s);
  EXPECT_GT(rig.etl.desired(), 5);
}

TEST(RunnerConduct, EveryMissingOrSenselessSignalHoldsTheCount) {
  const std::vector<std::function<void(RunnerReading&)>> faults{
      [](RunnerReading& reading) { reading = {}; },
      [](RunnerReading& reading) { reading.instances.clear(); },
      [](RunnerReading& reading) { reading.queued.reset(); },
      [](RunnerReading& reading) { reading.queued = -1; },
      [](RunnerReading& reading) { reading.paused.reset(); },
      [](RunnerReading& reading) { reading.desired.reset(); },
      [](RunnerReading& reading) { reading.cpu_percent = std::nan(""); }};
  for (const auto& fault : faults) {
    Rig rig(readdressed(pausing(), [](RunnerAddress& at) { at.cpu = CloudWatchSignal{}; }),
            {.count = 5});
    rig.on_answer = [&](const Command&, Answer& answer) {
      if (auto* reading = std::get_if<RunnerReading>(&answer)) fault(*reading);
    };
    rig.run_for(1h);
    EXPECT_THAT(rig.writes(), IsEmpty());
    EXPECT_EQ(rig.status("etl").health, Health::stale);
  }
}

TEST(RunnerConduct, RecoversQuietlyFromTenMinutesOfRefusedConnections) {
  Rig rig;
  rig.run_for(65s);
  rig.clear_log();
  rig.fail_for(10min, Fault::unreachable);
  rig.etl.run(1h, 100);
  rig.run_for(9min);
  EXPECT_EQ(rig.status("etl").health, Health::stale);
  EXPECT_EQ(rig.decisions().size(), 1U);
  EXPECT_LT(rig.reads(), 20);
  rig.run_for(3min);
  EXPECT_GE(rig.etl.desired(), 5);
}

TEST(RunnerConduct, CorrectsAResetUnderLoadOnceThenYields) {
  Rig rig;
  rig.etl.run(40min, 100);
  rig.run_for(10min);
  rig.etl.set_count(2);
  rig.run_for(1min);
  EXPECT_EQ(rig.decided("count_changed_outside"), 1);
  EXPECT_GE(rig.etl.desired(), 5);
  rig.restart();
  rig.run_for(1min);
  rig.etl.set_count(2);
  rig.run_for(5min);
  EXPECT_EQ(rig.etl.desired(), 2);
  EXPECT_EQ(rig.decided("count_yielded"), 1);
  rig.run_for(30min);
  EXPECT_EQ(rig.busy_stops, 0);
  EXPECT_EQ(rig.etl.desired(), 2);
  rig.etl.run(2h, 100);
  rig.run_for(20min);
  EXPECT_EQ(rig.etl.desired(), 2);
  rig.run_for(10min);
  EXPECT_GE(rig.etl.desired(), 5);
}

TEST(RunnerConduct, AResetBelowTheBusyInstancesKillsNothingThoughLessWouldDo) {
  Rig rig(pausing(), {.count = 5});
  rig.etl.run(2h, 4);
  rig.run_for(1min);
  rig.etl.set_count(1);
  rig.run_for(1h);
  EXPECT_EQ(rig.etl.desired(), 4);
  rig.run_for(2h);
  EXPECT_EQ(rig.etl.desired(), 2);
  EXPECT_EQ(rig.busy_stops, 0);
}

TEST(RunnerConduct, AnOutsideIncreaseIsNeverWrittenBack) {
  Rig rig;
  rig.run_for(1min);
  rig.etl.set_count(14);
  rig.run_for(5min);
  rig.request(Restore{});
  rig.run_for(30min);
  EXPECT_THAT(rig.counts(), testing::ElementsAre(2));
}

TEST(RunnerConduct, AnOutsideIncreaseStaysForAnHourEvenAboveTheMaximum) {
  Rig rig;
  rig.run_for(1min);
  rig.etl.set_count(14);
  rig.run_for(30min);
  rig.restart();
  rig.run_for(29min);
  EXPECT_EQ(rig.etl.desired(), 14);
  rig.run_for(10min);
  EXPECT_EQ(rig.etl.desired(), 2);
}

TEST(RunnerConduct, AnOutsideCountOfZeroHoldsUntilAPersonRaisesIt) {
  Rig rig;
  rig.run_for(1min);
  rig.etl.set_count(0);
  rig.after(1min, [&] { rig.etl.run(1min, 100); });
  rig.run_for(2h);
  rig.restart();
  rig.run_for(1h);
  EXPECT_THAT(rig.counts(), IsEmpty());
  EXPECT_EQ(rig.reason(), "count_zero_outside");
  rig.pin({.count = 3});
  rig.run_for(5s);
  EXPECT_EQ(rig.etl.desired(), 3);
}

TEST(RunnerConduct, AReadingThatLagsOurWriteIsNoOutsideChange) {
  Rig rig;
  rig.on_answer = [&](const Command&, Answer& answer) {
    auto* reading = std::get_if<RunnerReading>(&answer);
    if (reading && !rig.writes().empty() && rig.now() < rig.writes().front().at + 10s) {
      reading->desired = 2;
    }
  };
  rig.etl.run(1h, 100);
  rig.run_for(2min);
  EXPECT_EQ(rig.decided("count_changed_outside"), 0);
  EXPECT_EQ(rig.counts().size(), 1U);
}

TEST(RunnerConduct, AFreezeStopsOnlyAutomaticChanges) {
  Rig rig(pausing(), {.count = 5});
  rig.request(SetFreeze{5h, "test"});
  rig.run_for(1h);
  rig.etl.run(10min, 300);
  rig.run_for(1h);
  EXPECT_THAT(rig.writes(), IsEmpty());
  EXPECT_EQ(rig.reason(), "frozen");
  EXPECT_NEAR(rig.detail().above_rest.value(), 3 * 0.233, 1e-9);
  rig.pin({.count = 3});
  rig.run_for(1min);
  EXPECT_EQ(rig.etl.ready(), 3);
}

TEST(RunnerConduct, ARestartChangesNoCount) {
  Rig rig;
  rig.etl.run(5h, 90);
  rig.run_for(2h);
  rig.clear_log();
  rig.restart();
  rig.run_for(30min);
  EXPECT_THAT(rig.counts(), IsEmpty());
}

TEST(RunnerConduct, ADryRunPrintsEachIntentOnceAndSendsNothing) {
  RunnerSettings settings = pausing();
  settings.dry_run = true;
  Rig idle(settings, {.count = 5});
  idle.run_for(3h);
  EXPECT_EQ(idle.intents().size(), 4U);
  Rig busy(settings);
  busy.etl.run(5h, 400);
  busy.run_for(3h);
  EXPECT_EQ(busy.intents().size(), 2U);
  EXPECT_THAT(idle.writes(), IsEmpty());
  EXPECT_THAT(busy.writes(), IsEmpty());
}

TEST(RunnerConduct, ADryRunPrintsTheSameNeedAgainWhenItReturns) {
  RunnerSettings settings = pausing();
  settings.dry_run = true;
  settings.schedules = {{.from = 1h, .to = 2h, .count = 7}, {.from = 4h, .to = 5h, .count = 7}};
  Rig rig(settings);
  rig.run_for(6h);
  EXPECT_EQ(rig.intents().size(), 2U);
}

TEST(RunnerConduct, ARunnerThatLeavesTheConfigIsDrainedAndForgotten) {
  for (const bool while_down : {false, true}) {
    Rig rig;
    rig.etl.run(20min, 100);
    rig.run_for(10min);
    if (while_down) rig.crash();
    rig.reload({});
    if (while_down) rig.boot();
    rig.run_for(1h);
    EXPECT_EQ(rig.etl.ready(), 2);
    EXPECT_EQ(rig.busy_stops, 0);
    EXPECT_EQ(rig.protected_count(), 0);
    EXPECT_THAT(rig.records(), IsEmpty());
  }
}

TEST(RunnerConduct, RefusesAnOverrideOutsideTheLimitsUnlessForced) {
  Rig rig;
  rig.run_for(1min);
  EXPECT_TRUE(std::holds_alternative<Refusal>(rig.pin({.count = 11}).body));
  EXPECT_TRUE(std::holds_alternative<Refusal>(rig.pin({.size = Size::large}).body));
  EXPECT_TRUE(std::holds_alternative<Refusal>(rig.pin({.count = -1}, 1h, true).body));
  const auto receipt = std::get<OverrideReceipt>(rig.pin({.count = 12}, 10min, true).body);
  EXPECT_NEAR(receipt.added_dollars->value(), 2.33, 1e-9);
  rig.run_for(5min);
  EXPECT_EQ(rig.etl.ready(), 12);
  rig.run_for(1h);
  EXPECT_EQ(rig.etl.ready(), 2);
}

TEST(RunnerProtection, IsRenewedWhileBusyWithNoJournalEntryAndThenReleased) {
  Rig rig;
  rig.etl.run(1h, 2);
  rig.run_for(20s);
  EXPECT_FALSE(rig.run_till([&] { return rig.protected_count() < 2; }, 59min));
  EXPECT_LE(rig.writes().size(), 13U);
  EXPECT_EQ(rig.decisions().size(), 1U);
  rig.run_for(12min);
  EXPECT_EQ(rig.protected_count(), 0);
}

TEST(RunnerProtection, HoldsADeploymentForAtMostMaxDeployDelay) {
  Rig rig;
  rig.etl.run(5h, 2);
  rig.run_for(1min);
  rig.etl.deploy();
  rig.run_for(15min);
  rig.restart();
  rig.run_for(14min);
  EXPECT_EQ(rig.busy_stops, 0);
  rig.run_for(3min);
  EXPECT_FALSE(rig.etl.deploying());
  EXPECT_EQ(rig.decided("deployment_overdue"), 1);
}

TEST(RunnerProtection, LetsADeploymentThroughAsInstancesFallIdle) {
  Rig rig;
  rig.etl.run(10min, 2);
  rig.run_for(1min);
  rig.etl.deploy();
  rig.run_for(10min);
  EXPECT_FALSE(rig.etl.deploying());
  EXPECT_EQ(rig.busy_stops, 0);
}

TEST(RunnerProtection, AMissingPrivilegeDelaysNoScaleOut) {
  Rig rig;
  rig.fail_for(1h, Fault::denied, is_a<SetProtection>);
  rig.etl.run(1h, 2);
  rig.run_for(10min);
  rig.etl.run(1h, 100);
  rig.run_for(12s);
  EXPECT_GE(rig.etl.desired(), 6);
}

}  // namespace
}  // namespace breakeven::runner_tests

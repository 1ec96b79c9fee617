#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

TEST(SlowSnowflake, AReadingIsAsOldAsItsRequestAndThenJustifiesNoSuspension) {
  Scene scene;
  scene.network = [](const Command&) { return sim::Delivery{.back = 10s}; };
  scene.real.run(5s);
  scene.run_for(5min);
  EXPECT_THAT(scene.writes(), IsEmpty());
  EXPECT_GE(scene.status("W").age, 10s);
  EXPECT_THAT(sentence_of(scene.status("W").decision), HasSubstr("SHOW took 10 s"));
}

TEST(SlowSnowflake, WorkThatMeetsOurSuspensionIsMeteredAndResumesIt) {
  for (const bool resume_works : {true, false}) {
    Scene scene({.name = "W"},
                {.name = "W", .size = Size::medium, .resume_ends_drain = resume_works});
    bool raced = false;
    scene.on_step = [&](const Output& output) {
      if (std::ranges::any_of(output.commands, is_a<SuspendWarehouse>) &&
          !std::exchange(raced, true))
        scene.real.run(5min);
    };
    scene.real.run(5s);
    scene.run_for(3min);
    EXPECT_EQ(scene.sent<ResumeWarehouse>().size(), 1U);
    EXPECT_EQ(scene.real.state(),
              resume_works ? WarehouseState::started : WarehouseState::suspending);
    scene.run_for(10min);
    EXPECT_NEAR(detail_of(scene).spent.value(), scene.real.credits().value(), 0.01);
  }
}

TEST(Failing, EndsWithItsCause) {
  Scene scene;
  scene.real.spec().may_modify = false;
  scene.pin({.size = Size::large});
  scene.run_for(5s);
  EXPECT_EQ(scene.status("W").health, Health::failing);
  scene.request(ClearOverride{"W"});
  scene.run_for(1s);
  EXPECT_EQ(scene.status("W").health, Health::ok);
}

TEST(Undo, DoesNotWaitBehindTheWriteThatItUndoes) {
  Scene scene;
  scene.network = [](const Command& command) -> sim::Delivery {
    const auto* alter = std::get_if<AlterWarehouse>(&command.action);
    if (alter == nullptr || alter->change.size == Size::medium) return {};
    return {.failure = Failure{Fault::unknown_outcome, "busy", 1h}};
  };
  scene.lease("a", long_job);
  scene.request(ReleaseLease{"a"});
  scene.run_for(15s);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(Stuck, SomeoneElsesSizeAlertsAfterAnHourWithItsCostAndTheWayOut) {
  Scene scene({.name = "W", .size = Size::medium, .sizes = SizeRange{Size::medium, Size::medium}});
  scene.real.alter({.size = Size::x4large});
  scene.real.run(48h);
  scene.run_for(40min);
  scene.restart();
  scene.run_for(19min);
  EXPECT_EQ(scene.status("W").health, Health::ok);
  EXPECT_EQ(detail_of(scene).wanted.size, Size::medium);
  scene.run_for(3min);
  EXPECT_EQ(scene.status("W").health, Health::stuck);
  EXPECT_THAT(sentence_of(scene.status("W").decision),
              testing::ContainsRegex("4X-Large.*124.00 credits an hour.*override W --size"));
  scene.run_for(5h);
  EXPECT_EQ(scene.decided("held_above_need"), 1);
  scene.pin({.size = Size::x4large}, 1h, true);
  scene.run_for(1s);
  EXPECT_EQ(scene.status("W").health, Health::ok);
}

TEST(Downtime, BuysAnAbandonedLeaseNeitherTimeNorSize) {
  Scene scene;
  scene.lease("a", long_job);
  scene.crash();
  scene.run_for(4h);
  scene.real.alter({.size = Size::medium});
  scene.clear_log();
  for (int i = 0; i < 5; ++i) {
    scene.restart(1s);
    scene.run_for(30s);
  }
  EXPECT_THAT(scene.sizes_sent(), IsEmpty());
  EXPECT_THAT(scene.status("W").leases, IsEmpty());
}

TEST(Downtime, DoesNotStretchALiveLease) {
  Scene scene;
  const WallTime expires = scene.lease("a", long_job).expires;
  scene.restart(2h);
  scene.run_for(1min);
  EXPECT_EQ(scene.status("W").leases.at(0).expires, expires);
}

TEST(Leases, ThatAPersonEndsSayWhoDid) {
  for (const bool same_token : {false, true}) {
    Scene scene;
    scene.request(TakeLease{"a", "W", long_job}, {same_token ? "oncall" : "dbt"});
    scene.request(ReleaseLease{"a", false, same_token});
    EXPECT_EQ(scene.decided("lease_released"), 0);
    EXPECT_THAT(scene.transcript(), HasSubstr("oncall ended the lease of nightly"));
  }
}

TEST(Crash, LosesUnderAMinuteOfSpend) {
  for (const Duration after : {130s, 290s, 555s}) {
    sim::Harness daemon({.warehouses = {{.name = "W"}}, .budgets = {{"all", {"W"}, Credits(99)}}});
    sim::Warehouse& real = daemon.add_warehouse({.name = "W", .size = Size::medium});
    daemon.run_for(1s);
    real.run(1h);
    daemon.run_for(after);
    daemon.restart(0s);
    daemon.run_for(1s);
    const Credits least = real.credits() - CreditsPerHour(4) * 1min;
    EXPECT_GT(detail_of(daemon).spent, least);
    EXPECT_GT(daemon.engine().budgets(daemon.clock()).at(0).spent, least);
  }
}

TEST(Tasks, ThatAreListedBeforeTheFirstPollAreNotLost) {
  Scene scene;
  scene.add_task({"LOAD", "W", scene.now() + 5min, 1h, {.runtime = 20min, .size = Size::medium}});
  scene.restart();
  scene.run_for(55min);
  scene.network = [](const Command& command) {
    return sim::Delivery{.back = is_a<PollWarehouses>(command) ? 1s : 100ms};
  };
  scene.restart();
  scene.run_for(10min);
  EXPECT_EQ(scene.decided("job_predicted"), 1);
}

}  // namespace
}  // namespace breakeven

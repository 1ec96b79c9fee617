#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

std::vector<std::string> unfinished_after_restore(sim::Harness& daemon) {
  const Reply reply = daemon.request(Restore{});
  std::vector<std::string> sentences;
  for (const Decision& decision : std::get<RestoreReceipt>(reply.body).unfinished)
    sentences.push_back(sentence_of(decision));
  return sentences;
}

WarehouseSettings in_dry_run() {
  WarehouseSettings config = resizable();
  config.dry_run = true;
  return config;
}

TEST(Restoring, SaysAtRestOnlyOfWhatItHasJustRead) {
  Scene scene;
  scene.real.alter({.size = Size::x4large});
  EXPECT_THAT(unfinished_after_restore(scene), IsEmpty());
  EXPECT_EQ(scene.real.size(), Size::medium);
  scene.fail_for(1h, Fault::unreachable);
  EXPECT_THAT(unfinished_after_restore(scene), ElementsAre(StartsWith("its settings are unknown")));
}

TEST(Restoring, WithNoStoreNamesEachSettingThatItCannotVouchFor) {
  WarehouseSettings config = resizable();
  config.clusters = CountRange{1, 4};
  config.lease_concurrency = 2;
  sim::Harness daemon({.store_lost = true, .warehouses = {{.name = "FORCED"}, config}});
  daemon.add_warehouse({.name = "FORCED", .size = Size::x2large, .clusters = {{3, 3}}});
  daemon.add_warehouse({.name = "W",
                        .size = Size::xlarge,
                        .scaling_policy = ScalingPolicy::economy,
                        .parameters = {.max_concurrency = 2}});
  EXPECT_THAT(
      unfinished_after_restore(daemon),
      ElementsAre(StartsWith("the size is 2X-Large"), StartsWith("the cluster range is 3-3"),
                  StartsWith("the scaling policy is ECONOMY"),
                  StartsWith("the concurrency level is 2")));
  EXPECT_EQ(daemon.warehouse("W").size(), Size::medium);
}

TEST(Restoring, WorksWhileTheStoreIsDownAndLastsWhenItIsBack) {
  Scene scene;
  scene.pin({.size = Size::xlarge}, 8h);
  scene.lease("a", long_job);
  scene.break_store_for(20min);
  scene.request(ClearOverride{"W"});
  EXPECT_THAT(unfinished_after_restore(scene),
              ElementsAre(StartsWith("the store cannot be written")));
  EXPECT_EQ(scene.real.size(), Size::medium);
  scene.run_for(25min);
  scene.restart();
  scene.run_for(20min);
  EXPECT_EQ(scene.sizes_sent(), (std::vector{Size::xlarge, Size::medium}));
}

TEST(Restoring, UndoesAWriteThatMayStillLand) {
  Scene scene;
  scene.network = [&](const Command& command) -> sim::Delivery {
    const auto* alter = std::get_if<AlterWarehouse>(&command.action);
    if (alter == nullptr || alter->change.size != Size::large) return {};
    scene.after(10s, [&scene, command] { scene.perform(command); });
    return {.arrives = false, .failure = Failure{Fault::unknown_outcome, "timed out", 10min}};
  };
  scene.pin({.size = Size::large});
  scene.run_for(1s);
  for (int i = 0; i < 5 && !unfinished_after_restore(scene).empty();) ++i;
  EXPECT_EQ(scene.real.size(), Size::medium);
  scene.crash();
  scene.run_for(1min);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(Restoring, NamesADryRunTargetThatIsNotAtRest) {
  Scene scene(in_dry_run(), {.name = "W", .size = Size::large});
  EXPECT_THAT(
      unfinished_after_restore(scene),
      ElementsAre("the size is Large, not Medium: the target is in dry run, so no change is sent"));
  EXPECT_THAT(scene.writes(), IsEmpty());
}

TEST(DryRun, TakesBackWhatWasChangedWhileLiveAndThenSendsNothing) {
  for (const bool restarts : {false, true}) {
    Scene scene;
    scene.lease("a", long_job);
    scene.reload({.warehouses = {in_dry_run()}});
    scene.run_for(5min);
    if (restarts) scene.restart();
    EXPECT_EQ(scene.real.size(), Size::large) << "the job keeps what it was granted";
    scene.request(ReleaseLease{"a"});
    scene.run_for(1min);
    EXPECT_EQ(scene.real.size(), Size::medium);

    scene.clear_log();
    WarehouseSettings edited = in_dry_run();
    edited.size = Size::small;
    scene.reload({.warehouses = {edited}});
    scene.real.alter({.size = Size::large});
    scene.run_for(3h);
    EXPECT_THAT(scene.writes(), IsEmpty());
  }
}

TEST(Retiring, AWarehouseWhoseNamePassesToARunnerGoesBackToRest) {
  Scene scene;
  scene.lease("a", long_job);
  scene.add_runner({.name = "W", .count = 2});
  scene.reload({.runners = {sim::runner_settings("W")}});
  scene.run_for(1min);
  EXPECT_EQ(scene.real.size(), Size::medium);
  EXPECT_EQ(scene.engine().targets(scene.clock()).size(), 1U);
}

}  // namespace
}  // namespace breakeven

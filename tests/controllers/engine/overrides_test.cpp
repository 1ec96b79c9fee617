#include <rapidcheck.h>

#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

using testing::HasSubstr;

WarehouseSettings with_clusters() {
  WarehouseSettings config = resizable();
  config.clusters = CountRange{1, 4};
  return config;
}

struct ClusteredScene : Scene {
  ClusteredScene()
      : Scene(with_clusters(), {.name = "W", .size = Size::medium, .clusters = {{1, 4}}}) {}
};

OverrideReceipt receipt_in(const Reply& reply) { return std::get<OverrideReceipt>(reply.body); }

TEST(Overrides, AddUpAndEachEndsAtItsOwnTime) {
  ClusteredScene scene;
  scene.pin({.size = Size::xlarge}, 2h);
  scene.pin({.freeze = true}, 30min);
  EXPECT_EQ(receipt_in(scene.pin({.min_clusters = 2, .max_clusters = 3}, 1h)).in_force.size(), 3U);
  scene.restart();
  scene.run_for(29min);
  EXPECT_TRUE(scene.status("W").frozen);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{2, 3}));
  scene.run_for(33min);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{1, 4}));
  EXPECT_EQ(scene.real.size(), Size::xlarge);
  EXPECT_EQ(scene.decided("override_part_ended"), 2);
  scene.run_for(1h);
  EXPECT_EQ(scene.real.size(), Size::medium);
  EXPECT_EQ(scene.decided("override_expired"), 1);
}

TEST(Overrides, EachSettingFollowsTheLastRequestThatNamedIt) {
  EXPECT_TRUE(rc::check([] {
    ClusteredScene scene;
    Pin expected;
    for (const int draw :
         *rc::gen::container<std::vector<int>>(5, rc::gen::resize(100, rc::gen::inRange(1, 64)))) {
      if (draw % 8 == 0) {
        scene.request(
            ClearOverride{"W", draw % 16 == 0 ? OverridePart::size : OverridePart::freeze});
        draw % 16 == 0 ? expected.size.reset() : void(expected.freeze = false);
        continue;
      }
      Pin pin{.freeze = (draw & 4) != 0};
      if (draw & 1) expected.size = pin.size = size_at(draw % 5);
      if (draw & 2) expected.max_clusters = pin.max_clusters = 1 + draw / 16;
      expected.freeze = expected.freeze || pin.freeze;
      scene.pin(pin);
    }
    scene.restart();
    scene.run_for(5s);
    RC_ASSERT(scene.status("W").override.value_or(Override{}).pin == expected);
  }));
}

TEST(Overrides, ThatContradictOneInForceAreRefusedByName) {
  ClusteredScene scene;
  scene.pin({.min_clusters = 3});
  EXPECT_THAT(std::get<Refusal>(scene.pin({.max_clusters = 2}).body).message,
              HasSubstr("at least 3 clusters"));
}

TEST(Overrides, OfTheClusterMaximumQuoteWhatTheQueueWillStart) {
  Scene scene({.name = "W"});
  scene.real.run(1h, 20);
  scene.run_for(1min);
  const OverrideReceipt receipt = receipt_in(scene.pin({.max_clusters = 4}, 1h, true));
  EXPECT_EQ(receipt.added_credits, CreditsPerHour(8));
  EXPECT_EQ(receipt.most_added_credits, CreditsPerHour(12));
}

TEST(Overrides, SayWhatTheyWaitFor) {
  Scene scene;
  EXPECT_EQ(receipt_in(scene.pin({.size = Size::large})).waits_for, "");
  scene.fail_for(5min, Fault::unreachable);
  scene.run_for(1min);
  EXPECT_THAT(receipt_in(scene.pin({.size = Size::small})).waits_for, HasSubstr("cannot be read"));
  scene.run_for(8min);
  scene.real.spec().visible = false;
  scene.run_for(1min);
  EXPECT_THAT(receipt_in(scene.pin({.size = Size::large})).waits_for, HasSubstr("lists"));
  scene.reload({.warehouses = {{.name = "W", .dry_run = true}}});
  EXPECT_THAT(receipt_in(scene.pin({.size = Size::large}, 1h, true)).waits_for,
              HasSubstr("dry run"));
}

TEST(Overrides, FollowALoweredLimitUnlessForced) {
  for (const bool forced : {false, true}) {
    for (const bool while_down : {false, true}) {
      Scene scene;
      scene.pin({.size = Size::x2large}, 8h, forced);
      WarehouseSettings lower = resizable();
      lower.sizes->max = Size::large;
      if (while_down) scene.crash();
      scene.reload({.warehouses = {lower}});
      scene.boot();
      scene.run_for(1min);
      EXPECT_EQ(scene.real.size(), forced ? Size::x2large : Size::large);
      EXPECT_EQ(scene.decided("override_limited"), forced ? 0 : 1);
    }
  }
}

TEST(Overrides, ThatAnotherWriterKeepsUndoingArePacedAndAlert) {
  Scene scene;
  scene.pin({.size = Size::small});
  scene.every(scene.now(), 1s, [&] { scene.real.alter({.size = Size::xlarge}); });
  scene.run_for(30min);
  EXPECT_LE(scene.writes().size(), 9U);
  EXPECT_GE(scene.writes().size(), 5U);
  EXPECT_GE(scene.decided("override_contested"), 1);
  EXPECT_EQ(scene.status("W").health, Health::failing);
}

TEST(Freezes, HoldATargetThatLeavesTheConfig) {
  for (const bool of_all : {false, true}) {
    Scene scene;
    scene.lease("a", long_job);
    of_all ? scene.request(SetFreeze{1h, "incident"}) : scene.pin({.freeze = true});
    scene.reload({});
    scene.run_for(59min);
    EXPECT_EQ(scene.real.size(), Size::large);
    scene.run_for(2min);
    EXPECT_EQ(scene.real.size(), Size::medium);
  }
}

}  // namespace
}  // namespace breakeven

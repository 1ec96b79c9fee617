#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

TEST(Overrides, SayWhatTheyCostAndEndByThemselves) {
  Scene scene;
  scene.real.run(10min, 3);
  scene.run_for(40s);
  const auto receipt = std::get<OverrideReceipt>(scene.pin({.size = Size::xlarge}, 30min).body);
  EXPECT_EQ(receipt.added_credits, CreditsPerHour(12));
  EXPECT_EQ(receipt.unaffected_statements, 3);
  scene.restart();
  scene.run_for(29min);
  EXPECT_EQ(scene.real.size(), Size::xlarge);
  EXPECT_EQ(scene.status("W").override->by, "oncall");
  scene.run_for(2min);
  EXPECT_LT(scene.real.size(), Size::xlarge);
}

TEST(Overrides, BeyondTheLimitsNeedForceFromAnOperator) {
  Scene scene;
  EXPECT_EQ(refusal_of(scene.pin({.size = Size::x4large})), Refusal::Kind::invalid);
  EXPECT_EQ(refusal_of(
                scene.request(SetOverride{"W", {.size = Size::x4large}, 1h, "why", true}, {"job"})),
            Refusal::Kind::forbidden);
  scene.run_for(1min);
  EXPECT_TRUE(scene.writes().empty());
  scene.pin({.size = Size::x4large}, 1h, true);
  scene.run_for(1s);
  EXPECT_EQ(scene.real.size(), Size::x4large);
}

TEST(Overrides, ThatMakeNoSenseChangeNothing) {
  Scene scene;
  for (const Pin& pin : {Pin{}, Pin{.count = 3}, Pin{.min_clusters = 3, .max_clusters = 2},
                         Pin{.min_clusters = 0}, Pin{.max_clusters = 301}}) {
    EXPECT_EQ(refusal_of(scene.pin(pin, 1h, true)), Refusal::Kind::invalid);
  }
  EXPECT_EQ(refusal_of(scene.pin({.freeze = true}, 0s)), Refusal::Kind::invalid);
  EXPECT_EQ(refusal_of(scene.request(SetOverride{"W", {.freeze = true}, 1h, " "})),
            Refusal::Kind::invalid);
  EXPECT_EQ(refusal_of(scene.request(SetOverride{"X", {.freeze = true}, 1h, "why"})),
            Refusal::Kind::not_found);
  EXPECT_FALSE(scene.status("W").override);
}

TEST(Overrides, OfASettingThatTheConfigLeavesAloneAreUndone) {
  Scene scene({.name = "W"});
  scene.pin({.size = Size::large, .min_clusters = 2}, 10min, true);
  scene.run_for(1min);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{2, 2}));
  scene.restart(20min);
  scene.run_for(1min);
  EXPECT_EQ(scene.real.size(), Size::medium);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{1, 1}));
}

TEST(Overrides, BeatALease) {
  Scene scene;
  scene.lease("a", long_job);
  scene.pin({.size = Size::small});
  scene.run_for(1s);
  EXPECT_EQ(scene.real.size(), Size::small);
}

TEST(LeaseRules, AKilledJobsLeaseExpiresAlsoAcrossARestart) {
  Scene scene;
  EXPECT_TRUE(scene.lease("a", {.job = "nightly", .expected = 40min}).ready);
  scene.run_for(110s);
  scene.restart(10min);
  scene.run_for(110s);
  EXPECT_GT(scene.real.size(), Size::medium) << "one TTL of grace";
  scene.run_for(20s);
  EXPECT_EQ(scene.real.size(), Size::medium);
  EXPECT_EQ(scene.decided("lease_expired"), 1);
}

TEST(LeaseRules, RenewalsStopAtMaxLease) {
  Scene scene;
  scene.lease("a", long_job);
  for (int hour = 1; hour < 6; ++hour) {
    scene.run_for(1h);
    EXPECT_TRUE(std::holds_alternative<LeaseReceipt>(scene.request(RenewLease{"a"}).body));
  }
  scene.run_for(61min);
  EXPECT_EQ(refusal_of(scene.request(RenewLease{"a"})), Refusal::Kind::not_found);
  EXPECT_EQ(scene.decided("lease_too_long"), 1);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(LeaseRules, OnlyTheOwnerOrAnOperatorMayTouchIt) {
  Scene scene;
  scene.request(TakeLease{"a", "W", long_job}, {"dbt"});
  EXPECT_EQ(refusal_of(scene.request(RenewLease{"a"}, {"airflow"})), Refusal::Kind::forbidden);
  EXPECT_EQ(refusal_of(scene.request(ReleaseLease{"a"}, {"airflow"})), Refusal::Kind::forbidden);
  EXPECT_EQ(refusal_of(scene.request(TakeLease{"a", "W", long_job}, {"airflow"})),
            Refusal::Kind::conflict);
  EXPECT_TRUE(std::holds_alternative<LeaseReceipt>(
      scene.request(TakeLease{"a", "W", long_job}, {"dbt"}).body));
  EXPECT_EQ(scene.status("W").leases.size(), 1U);
  EXPECT_TRUE(std::holds_alternative<Accepted>(scene.request(ReleaseLease{"a"}).body));
}

TEST(LeaseRules, AreAnsweredWithinThirtySecondsWhateverHappens) {
  for (const Fault fault : {Fault::unreachable, Fault::denied, Fault::throttled}) {
    Scene scene;
    scene.fail_for(1h, fault, [](const Command& command) { return is_write(command.action); });
    const WallTime asked = scene.now();
    EXPECT_FALSE(scene.lease("a", long_job).ready);
    EXPECT_LT(scene.now() - asked, fault == Fault::denied ? 3s : 30s);
  }
}

TEST(LeaseRules, AreLimitedInNumber) {
  Scene scene;
  for (std::size_t i = 0; i < most_leases_per_target; ++i)
    scene.send(TakeLease{std::to_string(i), "W", {.job = "j"}});
  EXPECT_EQ(refusal_of(scene.request(TakeLease{"one more", "W", {.job = "j"}})),
            Refusal::Kind::too_many);
}

TEST(Restoring, EndsLeasesAndOverridesEvenUnderAFreeze) {
  Scene scene;
  scene.lease("a", long_job);
  scene.request(SetFreeze{1h, "an incident"});
  const WallTime asked = scene.now();
  EXPECT_TRUE(std::get<RestoreReceipt>(scene.request(Restore{}).body).unfinished.empty());
  EXPECT_LT(scene.now() - asked, 3s);
  EXPECT_EQ(scene.real.size(), Size::medium);
  EXPECT_TRUE(scene.status("W").leases.empty());
}

TEST(Restoring, NamesWhatItCouldNotRestore) {
  Scene scene;
  scene.lease("a", long_job);
  scene.real.spec().may_modify = false;
  const auto unfinished = std::get<RestoreReceipt>(scene.request(Restore{}).body).unfinished;
  EXPECT_THAT(sentence_of(unfinished.at(0)),
              testing::StartsWith("the size is Large, not Medium: a change failed: Insufficient"));
}

TEST(Restoring, OutlastsAnEmptyReply) {
  Scene scene;
  scene.lease("a", long_job);
  scene.crash();
  scene.reload({});
  scene.real.spec().visible = false;
  scene.boot();
  scene.run_for(1min);
  scene.real.spec().visible = true;
  scene.run_for(1min);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

TEST(Restoring, ATargetRemovedFromTheConfigIsRestoredAndForgotten) {
  for (const bool while_down : {false, true}) {
    Scene scene;
    scene.lease("a", long_job);
    if (while_down) scene.crash();
    scene.reload({});
    if (while_down) scene.boot();
    scene.run_for(1min);
    EXPECT_EQ(scene.real.size(), Size::medium);
    EXPECT_TRUE(std::ranges::none_of(scene.records(),
                                     [](const Record& record) { return record.target == "W"; }));
    EXPECT_TRUE(scene.engine().targets(scene.clock()).empty());
  }
}

}  // namespace
}  // namespace breakeven

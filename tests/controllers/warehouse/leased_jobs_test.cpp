#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

// The size of each of a job's daily runs.
std::vector<Size> run_daily(Scene& scene, int days, sim::Work work,
                            const LeaseTerms& terms = {.job = "nightly"}) {
  std::vector<Size> sizes;
  for (int day = 0; day < days; ++day) {
    sizes.push_back(scene.run_job(terms, work));
    scene.run_for(30min);
  }
  return sizes;
}

WarehouseSettings valuing_an_hour_at(double credits) {
  WarehouseSettings config = resizable();
  config.hour_value = CreditsPerHour(credits);
  return config;
}

TEST(LeasedJobs, ALongOneIsUpsizedBeforeItStartsAndRestoredAfter) {
  Scene scene;
  EXPECT_EQ(scene.run_job(long_job, {.runtime = 40min, .size = Size::medium}), Size::large);
  scene.run_for(15s);
  EXPECT_EQ(scene.sizes_sent(), (std::vector{Size::large, Size::medium}));
  EXPECT_EQ(scene.decided("upsize_pays"), 1);
}

TEST(LeasedJobs, AShortOneIsRefusedAnUpsize) {
  Scene scene;
  const LeaseReceipt receipt = scene.lease("a", {.job = "quick", .expected = 50s});
  EXPECT_TRUE(receipt.ready);
  EXPECT_EQ(receipt.decision.reason, "upsize_does_not_pay");
  EXPECT_TRUE(scene.writes().empty());
}

TEST(LeasedJobs, OnARunningWarehouseTheGrantWaitsForTheNewCompute) {
  Scene scene(resizable(), {.name = "W", .size = Size::medium, .provisioning = 8s});
  scene.real.run(5min);
  scene.run_for(20s);
  EXPECT_EQ(scene.run_job(long_job, {.runtime = 40min, .size = Size::medium}), Size::large);
}

TEST(LeasedJobs, TheSecondOfTwoKeepsTheSizeThatItNeeds) {
  Scene scene;
  scene.lease("a", {.job = "a", .ttl = 1h, .size = Size::x2large});
  scene.lease("b", {.job = "b", .ttl = 1h, .size = Size::large});
  EXPECT_EQ(scene.real.size(), Size::x2large);
  scene.request(ReleaseLease{"a"});
  scene.run_for(5min);
  EXPECT_EQ(scene.sizes_sent(), (std::vector{Size::x2large, Size::large}));
}

TEST(LeasedJobs, ASmallOneDoesNotPayForTheRestingNodesOnItsWayOut) {
  Scene scene(valuing_an_hour_at(1));
  EXPECT_EQ(scene.run_job({.job = "tiny", .expected = 5s}, {.runtime = 5s, .size = Size::medium}),
            Size::xsmall);
  scene.run_for(5min);
  EXPECT_EQ(scene.real.size(), Size::medium);
  EXPECT_LT(scene.real.credits(), Credits(62 / 3600.0));
}

TEST(LeasedJobs, ADeadlineBuysASizeThatWouldNotOtherwisePay) {
  Scene scene(valuing_an_hour_at(2));
  EXPECT_EQ(scene.lease("a", {.job = "report", .expected = 1h, .deadline = 25min}).decision.reason,
            "deadline_guess");
  EXPECT_EQ(scene.real.size(), Size::xlarge);
}

TEST(LeasedJobs, OneRunWithNothingToDoDefeatsNeitherTheEstimateNorTheDeadline) {
  for (const auto deadline : {std::optional<Duration>(), std::optional<Duration>(25min)}) {
    Scene scene(valuing_an_hour_at(deadline ? 2 : 8));
    const LeaseTerms terms{.job = "dbt", .expected = 1h, .deadline = deadline};
    const Size first = scene.run_job(terms, {.runtime = 4s, .size = Size::medium});
    scene.run_for(1h);
    EXPECT_GT(first, Size::medium);
    EXPECT_EQ(scene.run_job(terms, {.runtime = 1h, .size = Size::medium}), first);
  }
}

TEST(LeasedJobs, ADownsizeThatMadeOneQueueIsNotRepeated) {
  Scene scene(valuing_an_hour_at(0.2));
  std::vector<Size> granted;
  for (int day = 0; day < 3; ++day) {
    scene.lease("a", {.job = "wide", .ttl = 1h, .expected = 10min});
    granted.push_back(scene.real.size());
    scene.real.run(30s, 60);
    scene.run_till([&] { return scene.real.drained(); });
    scene.request(ReleaseLease{"a"});
    scene.run_for(24h);
    scene.restart();
    scene.run_for(1min);
  }
  EXPECT_THAT(granted, testing::ElementsAre(testing::Lt(Size::medium), testing::Ge(Size::medium),
                                            testing::Ge(Size::medium)));
}

TEST(JobCurves, CanBeSeenAndForgotten) {
  Scene scene;
  run_daily(scene, 2, {.runtime = 30min, .size = Size::medium});
  EXPECT_EQ(scene.engine().jobs(scene.clock(), "W", "nightly").at(0).runs.size(), 2U);
  scene.request(ForgetJob{"W", "nightly"});
  scene.restart();
  scene.run_for(1min);
  EXPECT_TRUE(scene.engine().jobs(scene.clock(), "W", "").empty());
  EXPECT_EQ(scene.lease("a", {.job = "nightly"}).decision.reason, "first_run");
}

TEST(JobCurves, TheFirstRunIsAtRestAndAJobThatStopsScalingSettlesThere) {
  Scene scene(valuing_an_hour_at(16));
  const auto sizes = run_daily(
      scene, 12,
      {.runtime = 30min, .size = Size::medium, .speedup = 1.95, .scales_to = Size::large});
  EXPECT_EQ(sizes.front(), Size::medium);
  EXPECT_GE(std::ranges::count(sizes, Size::large), 7);
  EXPECT_EQ(sizes.back(), Size::large);
}

TEST(JobCurves, AJobThatSpillsGetsTheSizeThatIsCheaperEvenIfTimeIsWorthLittle) {
  Scene scene(valuing_an_hour_at(0.5));
  const auto sizes = run_daily(
      scene, 12, {.runtime = 10min, .size = Size::medium, .speedup = 1.7, .fits_at = Size::xlarge});
  EXPECT_EQ(sizes.back(), Size::xlarge);
}

TEST(JobCurves, FollowDataThatGrowsAndSurviveARestart) {
  Scene scene(valuing_an_hour_at(3));
  const Size before =
      run_daily(scene, 6, {.runtime = 10s, .size = Size::medium, .speedup = 1.9}).back();
  scene.restart();
  const auto after = run_daily(scene, 5, {.runtime = 10min, .size = Size::medium, .speedup = 1.9});
  EXPECT_LT(before, Size::medium);
  EXPECT_LT(after.front(), Size::medium);
  EXPECT_GT(after.back(), Size::medium);
}

TEST(JobCurves, AreKeptApartByVariant) {
  Scene scene;
  run_daily(scene, 2, {.runtime = 30min, .size = Size::medium});
  EXPECT_EQ(scene.lease("a", {.job = "nightly", .variant = "full-refresh"}).decision.reason,
            "first_run");
}

TEST(JobCurves, LearnNothingFromFailedOrExpiredLeases) {
  Scene scene;
  scene.lease("failed", {.job = "nightly", .ttl = 1h});
  scene.run_for(30min);
  scene.request(ReleaseLease{"failed", false});
  scene.lease("expired", {.job = "nightly"});
  scene.run_for(30min);
  EXPECT_EQ(scene.lease("a", {.job = "nightly"}).decision.reason, "first_run");
}

TEST(JobCurves, AreNotPoisonedByOverlappedRuns) {
  Scene scene;
  const Size settled = run_daily(scene, 6, {.runtime = 20s, .size = Size::medium}).back();
  scene.lease("other", {.job = "other", .ttl = 3h, .size = settled});
  run_daily(scene, 3, {.runtime = 10min, .size = Size::medium});
  scene.request(ReleaseLease{"other"});
  scene.run_for(1h);
  EXPECT_EQ(scene.run_job({.job = "nightly"}, {.runtime = 20s, .size = Size::medium}), settled);
}

TEST(JobCurves, AJobThatAlwaysOverlapsStillLearns) {
  Scene scene;
  scene.lease("other", {.job = "other", .ttl = 6h, .size = Size::medium});
  EXPECT_GT(run_daily(scene, 3, {.runtime = 30min, .size = Size::medium, .speedup = 1.9}).back(),
            Size::medium);
}

TEST(LeaseSettings, ALoneHeavyLeaseLowersConcurrencyAndGivesItBackAfterACrash) {
  WarehouseSettings config = resizable();
  config.lease_concurrency = 2;
  Scene scene(config);
  scene.lease("a", {.job = "heavy", .expected = 40min});
  EXPECT_EQ(scene.real.spec().parameters.max_concurrency, 2);
  scene.restart();
  scene.run_for(5min);
  EXPECT_EQ(scene.real.spec().parameters.max_concurrency, 8);
}

TEST(LeaseSettings, ASecondLeaseRestoresConcurrency) {
  WarehouseSettings config = resizable();
  config.lease_concurrency = 2;
  Scene scene(config);
  scene.lease("a", long_job);
  scene.lease("b", {.job = "other"});
  EXPECT_EQ(scene.real.spec().parameters.max_concurrency, 8);
}

TEST(LeaseSettings, ExpectedConcurrencyStartsClustersAhead) {
  WarehouseSettings config = resizable();
  config.clusters = CountRange{1, 5};
  config.expected_concurrency = 20;
  Scene scene(config);
  scene.lease("a", long_job);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{3, 5}));
  scene.request(ReleaseLease{"a"});
  scene.run_for(1min);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{1, 5}));
}

TEST(LeaseSettings, ExpectedConcurrencyCountsTheSlotsThatTheLeaseLeaves) {
  WarehouseSettings config = resizable();
  config.clusters = CountRange{1, 5};
  config.expected_concurrency = 6;
  config.lease_concurrency = 2;
  Scene scene(config);
  scene.lease("a", long_job);
  EXPECT_EQ(scene.real.spec().clusters, (CountRange{3, 5}));
}

}  // namespace
}  // namespace breakeven

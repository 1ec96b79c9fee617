#include "simulation/random.hpp"
#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

WarehouseSettings by_default() {
  WarehouseSettings config = resizable();
  config.hour_value.reset();
  return config;
}

// The same statements on a warehouse under the daemon, and on its twin under its own settings.
struct Twins : Scene {
  Twins(WarehouseSettings config, const sim::WarehouseSpec& spec)
      : Scene(std::move(config), spec), alone(add_warehouse(named("ALONE", spec))) {
    real.watch([this](const sim::Finished& done) { count(done, waited); });
    alone.watch([this](const sim::Finished& done) {
      count(done, waited_alone);
      ++statements;
    });
  }

  void feed_both(const std::function<sim::Stream<sim::Statement>()>& stream) {
    real.feed(stream());
    alone.feed(stream());
  }

  [[nodiscard]] double bill_ratio() const { return real.credits() / alone.credits(); }

  void expect_the_promise_kept(double max_slowdown = 0.1) const {
    EXPECT_LE(bill_ratio(), 1.005);
    EXPECT_LE(waited - waited_alone, std::max(statements, max_slowdown * waited_alone));
  }

  static sim::WarehouseSpec named(const char* name, sim::WarehouseSpec spec) {
    spec.name = name;
    return spec;
  }
  static void count(const sim::Finished& done, double& sum) {
    if (!done.by_daemon) sum += to_seconds(done.ended - done.submitted);
  }

  sim::Warehouse& alone;
  double waited = 0;
  double waited_alone = 0;
  double statements = 0;
};

// Twelve tiles, each of which reads data of its own.
void feed_dashboards(Twins& twins) {
  std::vector<sim::Work> tiles;
  for (sim::DataId i = 1; i <= 12; ++i)
    tiles.push_back({.runtime = i * 400ms, .size = Size::medium, .reads = i});
  twins.feed_both([&] {
    const sim::Traffic views{.gap = 3min, .burst = {2, 6}, .within_burst = 1s};
    return sim::repeats_of(sim::tasks_of(views, 1, twins.now()), tiles, 1);
  });
}

TEST(Promise, ACacheThatMattersIsKeptAndOneThatDoesNotIsGivenUp) {
  for (const bool reports_cache : {true, false}) {
    for (const double cold : {1.1, 6.0}) {
      SCOPED_TRACE(testing::Message() << cold << " " << reports_cache);
      Twins twins({.name = "W"}, {.name = "W",
                                  .size = Size::medium,
                                  .cold_slowdown = cold,
                                  .reports_cache = reports_cache});
      feed_dashboards(twins);
      twins.run_for(48h);
      twins.expect_the_promise_kept();
      EXPECT_EQ(twins.bill_ratio() < 0.5, cold < 2);
      EXPECT_TRUE(cold < 2 || twins.decided("idle_backoff") > 0);
      EXPECT_NEAR(detail_of(twins).guardrails.cold_factor.value_or(Real(1.25)).value(), cold,
                  cold * 0.3);
    }
  }
}

TEST(Promise, GapsOfAFewSecondsAreNotWorthTheCache) {
  Scene scene({.name = "W"},
              {.name = "W", .size = Size::medium, .auto_suspend = 1h, .reports_cache = false});
  feed(scene, {.gap = 3s, .runtime = 1500ms, .spread = 0.8}, 10h);
  scene.run_for(10h);
  EXPECT_LE(scene.real.totals().resumes, 60);
}

TEST(Promise, HoldsForStatementsThatNeverRepeat) {
  for (const bool reports_cache : {true, false}) {
    Twins twins({.name = "W"}, {.name = "W", .size = Size::medium, .reports_cache = reports_cache});
    const sim::Traffic sessions{
        .gap = 6min, .burst = {1, 12}, .within_burst = 20s, .runtime = 4s, .spread = 1};
    twins.feed_both([&] {
      return sim::statements_of(sim::tasks_of(sessions, 1, twins.now()), {.size = Size::medium});
    });
    twins.run_for(72h);
    twins.expect_the_promise_kept();
    EXPECT_LT(twins.bill_ratio(), 0.7);
  }
}

TEST(Promise, HoldsWithoutHistoryByDoingLess) {
  Twins twins(by_default(), {.name = "W", .size = Size::medium, .cold_slowdown = 6});
  twins.fail_for(48h, Fault::denied, is_a<ReadHistory>);
  feed_dashboards(twins);
  twins.run_for(24h);
  EXPECT_THAT(twins.writes(), testing::IsEmpty());
}

TEST(Promise, LeavesABusyWarehouseItsSizeAndItsScalingPolicy) {
  WarehouseSettings config = by_default();
  config.clusters = CountRange{1, 3};
  Twins twins(config, {.name = "W", .size = Size::medium, .clusters = config.clusters});
  twins.feed_both([&] {
    return sim::statements_of(sim::tasks_of({.gap = 15s, .runtime = 20s}, 1, twins.now()),
                              {.size = Size::medium});
  });
  twins.run_for(36h);
  EXPECT_THAT(twins.sent<AlterWarehouse>(), testing::IsEmpty());
  twins.expect_the_promise_kept();
}

TEST(Promise, QuietHoursGetASmallerSizeAndThePeakFindsItsOwn) {
  WarehouseSettings config = by_default();
  config.idle = false;
  Twins twins(config, {.name = "W", .size = Size::medium});
  const auto feed_hours = [&](sim::Traffic traffic) {
    twins.feed_both([&] {
      return sim::statements_of(sim::tasks_of(traffic, 1, twins.now()), {.size = Size::medium});
    });
  };
  feed_hours({.gap = 30s, .runtime = 1s});
  feed_hours({.gap = 6s, .runtime = 8s, .busy_hours = {9, 10}});
  twins.run_until(sim::default_start + 23h);
  EXPECT_THAT(twins.sizes_sent(), testing::IsEmpty()) << "it has not seen a whole day";
  twins.run_until(sim::default_start + 53h);
  EXPECT_LT(twins.real.size(), Size::medium);
  twins.run_until(sim::default_start + 57h - 1s);
  EXPECT_EQ(twins.real.size(), Size::medium);
  twins.run_until(sim::default_start + 72h);
  twins.expect_the_promise_kept();
  EXPECT_LT(twins.bill_ratio(), 0.75);
}

TEST(Promise, ASizeThatProvesTooSlowIsTakenBackWithTheNumbers) {
  Scene scene(by_default());
  feed(scene, {.gap = 30s, .runtime = 300ms}, 30h);
  scene.run_for(30h);
  ASSERT_LT(scene.real.size(), Size::medium);
  feed(scene, {.gap = 60s, .runtime = 15s}, 12h);
  scene.run_for(12h);
  EXPECT_EQ(scene.real.size(), Size::medium);
  const GuardrailStatus guardrails = detail_of(scene).guardrails;
  EXPECT_GT(guardrails.added_latency, 0s);
  EXPECT_LT(guardrails.added_latency, *guardrails.allowed_latency * 5 / 4);
}

TEST(Promise, AJobGetsALargerSizeOnlyWhereItIsFree) {
  for (const double speedup : {2.0, 1.3}) {
    Scene scene(by_default());
    std::vector<Size> sizes;
    for (int day = 0; day < 14; ++day) {
      sizes.push_back(scene.run_job({.job = "nightly"},
                                    {.runtime = 40min, .size = Size::medium, .speedup = speedup}));
      scene.run_for(1h);
    }
    EXPECT_EQ(sizes.back() > Size::medium, speedup == 2.0) << speedup;
    EXPECT_THAT(sizes, testing::Each(testing::Ge(Size::medium)));
    // Its own settings would have idled for ten minutes after each run.
    EXPECT_LT(scene.real.credits(), CreditsPerHour(4) * (14 * 50min)) << speedup;
  }
}

struct PromiseProperty : testing::TestWithParam<int> {};

TEST_P(PromiseProperty, HoldsForAnyWorkAndAnyCache) {
  sim::Random random(GetParam());
  Twins twins(by_default(),
              {.name = "W",
               .size = Size::medium,
               .auto_suspend = random.between(1min, 10min),
               .cold_slowdown = 1 + random.between(0.0, 1.0) * random.between(0.0, 8.0),
               .reports_cache = random.chance(0.5)});
  std::vector<sim::Work> known(random.between(3, 40));
  const Duration runtime = random.around(4s, 1);
  const double scaling = random.between(0.0, 1.2);
  for (sim::Work& work : known) {
    work = {.runtime = random.around(runtime, 1) + 1ms,
            .size = Size::medium,
            .scaling = scaling,
            .reads = static_cast<sim::DataId>(random.between(1, 10))};
  }
  const sim::Traffic traffic{.gap = random.between(1min, 12min),
                             .regular = random.chance(0.3),
                             .burst = {1, random.between(1, 6)},
                             .within_burst = random.between(0s, 20s),
                             .busy_hours = {8, 17},
                             .quiet_share = random.between(0.0, 1.0)};
  twins.feed_both(
      [&] { return sim::repeats_of(sim::tasks_of(traffic, GetParam(), twins.now()), known, 1); });
  twins.run_for(4 * 24h);
  twins.expect_the_promise_kept();
}

INSTANTIATE_TEST_SUITE_P(Seeds, PromiseProperty, testing::Range(1, 9));

TEST(Guardrails, AWiderMaxSlowdownSavesMoreAndIsKeptToo) {
  std::vector<double> bills;
  for (const double max_slowdown : {0.1, 1.5}) {
    Twins twins({.name = "W", .guardrails = {.max_slowdown = Real(max_slowdown)}},
                {.name = "W", .size = Size::medium, .cold_slowdown = 3});
    feed_dashboards(twins);
    twins.run_for(48h);
    twins.expect_the_promise_kept(max_slowdown);
    bills.push_back(twins.bill_ratio());
  }
  EXPECT_LT(bills[1], bills[0] * 0.8);
}

TEST(Guardrails, MinIdleHoldsInItsScheduleEvenForStatementsThatNoPollSees) {
  WarehouseSettings config{.name = "W"};
  config.schedules = {{.from = 6h, .to = 12h, .guardrails = {.min_idle = 4min}}};
  Scene scene(config, {.name = "W", .size = Size::large, .cold_slowdown = 1});
  WallTime last_end;
  scene.real.watch([&](const sim::Finished& done) {
    if (!done.by_daemon) last_end = done.ended;
  });
  std::vector<Duration> within;
  std::vector<Duration> outside;
  scene.on_step = [&](const Output& output) {
    const Duration time_of_day = scene.now() - sim::default_start;
    if (std::ranges::any_of(output.commands, is_a<SuspendWarehouse>))
      (time_of_day >= 6h && time_of_day < 12h ? within : outside).push_back(scene.now() - last_end);
  };
  feed(scene, {.gap = 5min, .runtime = 300ms}, 18h);
  scene.run_for(18h);
  // A statement may still slip in between the read of history and the SUSPEND.
  EXPECT_GT(within.size(), 15U);
  EXPECT_THAT(within, testing::Each(testing::AnyOf(testing::Ge(4min), testing::Lt(4s))));
  EXPECT_LE(std::ranges::count_if(within, [](Duration idle) { return idle < 4min; }), 1);
  EXPECT_THAT(outside, testing::Contains(testing::Lt(2min)));
}

TEST(Guardrails, MaxQueueAddsClustersAndThenSizeAndThenAlerts) {
  WarehouseSettings config = by_default();
  config.clusters = CountRange{1, 2};
  config.sizes->max = Size::large;
  config.guardrails.max_queue = 20s;
  Scene scene(config, {.name = "W",
                       .size = Size::medium,
                       .clusters = config.clusters,
                       .scaling_policy = ScalingPolicy::economy});
  feed(scene, {.gap = 500ms, .runtime = 20s}, 10min);
  scene.run_for(10min);
  EXPECT_EQ(scene.real.spec().clusters->min, 2);
  EXPECT_EQ(scene.real.size(), Size::large);
  EXPECT_EQ(scene.decided("queue_over_limit"), 1);
  EXPECT_GT(detail_of(scene).guardrails.queueing, 20s);
  scene.run_for(3h);
  EXPECT_EQ(scene.real.spec().clusters->min, 1);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

}  // namespace
}  // namespace breakeven

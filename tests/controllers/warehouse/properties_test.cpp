#include "simulation/random.hpp"
#include "simulation/traffic.hpp"
#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

// Each seed draws limits, a value of time, and work.
struct WarehouseProperty : testing::TestWithParam<int> {
  WarehouseProperty() {
    const Size rest = size_at(random.between(0, 5));
    config = {.name = "W",
              .size = rest,
              .sizes = SizeRange{size_at(index_of(rest) - random.between(0, 3)),
                                 size_at(index_of(rest) + random.between(0, 3))},
              .clusters = CountRange{random.between(1, 2), random.between(2, 6)},
              .hour_value = CreditsPerHour(nodes_of(rest) * random.between(0.0, 3.0))};
    spec = {.name = "W", .size = rest, .clusters = config.clusters};
  }

  LeaseTerms any_terms() {
    LeaseTerms terms{.job = "job" + std::to_string(random.between(1, 3)),
                     .ttl = random.between(1s, 20min)};
    if (random.chance(0.5)) terms.expected = random.around(5min, 2) + 1ms;
    if (random.chance(0.2)) terms.size = size_at(random.between(0, 9));
    if (random.chance(0.2)) terms.deadline = random.between(1s, 1h);
    return terms;
  }

  sim::Random random{static_cast<std::uint64_t>(GetParam())};
  WarehouseSettings config;
  sim::WarehouseSpec spec;
};

TEST_P(WarehouseProperty, NoInputLeadsOutsideTheLimits) {
  Scene scene(config, spec);
  scene.on_answer = [&](const Command&, Answer& answer) {
    auto* readings = std::get_if<std::vector<WarehouseReading>>(&answer);
    if (readings == nullptr || random.chance(0.7)) return;
    WarehouseReading& reading = readings->at(0);
    for (auto* count : {&reading.running, &reading.queued, &reading.started_clusters}) {
      *count = std::array{-1, 0, 7, 500, std::numeric_limits<int>::max()}.at(random.between(0, 4));
    }
    reading.resumed_on = scene.now() + random.between(-48h, 48h);
  };
  for (int i = 0; i < 30; ++i) {
    scene.send(TakeLease{std::to_string(i), "W", any_terms()});
    scene.real.run(random.around(20s, 1.5), random.between(1, 40));
    scene.run_for(random.between(1s, 6min));
    if (random.chance(0.7)) scene.send(ReleaseLease{std::to_string(i)});
  }
  for (const AlterWarehouse& alter : scene.sent<AlterWarehouse>()) {
    EXPECT_TRUE(config.sizes->contains(alter.change.size.value_or(*config.size)));
    const CountRange range = alter.change.clusters.value_or(*config.clusters);
    EXPECT_TRUE(config.clusters->contains(range.min) && config.clusters->contains(range.max) &&
                range.min <= range.max);
  }
}

TEST_P(WarehouseProperty, SteadyLoadSettlesWithNoFlapping) {
  Scene scene(config, spec);
  const Duration runtime = random.between(2s, 60s);
  const sim::Traffic steady{.gap = from_seconds(to_seconds(runtime) / random.between(0.2, 10.0)),
                            .regular = true,
                            .runtime = runtime,
                            .spread = 0};
  const sim::Work shape{.size = *config.size, .speedup = random.between(1.1, 2.0)};
  scene.real.feed(sim::statements_of(sim::tasks_of(steady, random.seed(), scene.now()), shape));
  scene.run_for(5h);
  scene.clear_log();
  scene.run_for(3h);
  EXPECT_LE(scene.sent<AlterWarehouse>().size(), 2U);
}

TEST_P(WarehouseProperty, AnEndedLeaseLeavesNoTraceInTheSize) {
  Scene scene(config, spec);
  for (int i = 0; i < 8; ++i) {
    LeaseTerms terms = any_terms();
    terms.ttl = 2min;
    sim::Job job{.target = "W",
                 .terms = terms,
                 .work = {.runtime = random.between(1s, 10min), .size = *config.size},
                 .steps = random.between(1, 5)};
    scene.start_job(job);
    scene.run_for(random.between(1s, 10min));
    if (random.chance(0.3))
      scene.send(TakeLease{"never released " + std::to_string(i), "W", any_terms()});
    if (random.chance(0.2)) scene.restart();
  }
  // A job that met a restart asks for its lease again.
  scene.run_for(1min);
  ASSERT_TRUE(scene.run_till(
      [&] { return scene.real.drained() && scene.status("W").leases.empty(); }, 12h));
  scene.run_for(3min);
  EXPECT_EQ(scene.real.size(), config.size);
}

INSTANTIATE_TEST_SUITE_P(Seeds, WarehouseProperty, testing::Range(1, 21));

}  // namespace
}  // namespace breakeven

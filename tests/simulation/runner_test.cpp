#include "simulation/runner.hpp"

#include <gtest/gtest.h>

#include "simulation/job.hpp"

namespace breakeven::sim {
namespace {

class SimulatedRunner : public testing::Test {
 protected:
  Runner& make(RunnerSpec spec) {
    spec.name = "r";
    return world.add_runner(std::move(spec));
  }
  World world;
};

TEST_F(SimulatedRunner, ANewInstanceTakesTasksAfterItsStartDelay) {
  Runner& r = make({});
  r.run(10min, 50);
  r.set_count(3);
  world.run_for(239s);
  EXPECT_EQ(r.queued(), 10);
  world.run_for(1s);
  EXPECT_EQ(r.queued(), 0);
  EXPECT_EQ(r.totals().queueing.total(), 40min);
  EXPECT_EQ(r.totals().instance_time, 12min);
}

TEST_F(SimulatedRunner, CpuCanFillAnInstanceBeforeItsSlots) {
  Runner& r = make({.count = 1, .cpu_per_task = 10});
  r.run(1min, 20);
  EXPECT_EQ(r.busy(), 9);
}

TEST_F(SimulatedRunner, AScaleInKillsWhatOutlastsTheStopTimeout) {
  Runner& r = make({});
  r.run(20s, 4);
  r.run(5min, 6);
  r.set_count(1);
  world.run_for(10min);
  EXPECT_EQ(r.totals().killed, 3);
  EXPECT_EQ(r.totals().finished, 7);
}

TEST_F(SimulatedRunner, AnIdleVictimCanStillTakeATaskUnlessPaused) {
  for (const bool pause : {false, true}) {
    Runner& r = make({});
    r.set_paused(pause);
    world.run_for(3s);
    r.set_count(1);
    r.run(5min, 2);
    world.run_for(1min);
    EXPECT_EQ(r.totals().killed, pause ? 0 : 1);
  }
}

TEST_F(SimulatedRunner, ProtectionBlocksOnEcsUntilItExpires) {
  Runner& r = make({});
  EXPECT_FALSE(r.protect({"r-1", "r-2"}, {}, 5min));
  r.set_count(1);
  world.run_for(4min);
  EXPECT_EQ(r.ready(), 2);
  EXPECT_EQ(r.protect({"r-1"}, {}, 5min)->fault, Fault::deployment_blocked);
  world.run_for(1min);
  EXPECT_EQ(r.ready(), 1);
}

TEST_F(SimulatedRunner, ProtectionOnlyOrdersVictimsOnKubernetes) {
  Runner& r = make({.count = 3, .kubernetes = true});
  r.protect({"r-1", "r-3"}, {}, 5min);
  r.set_count(2);
  world.run_for(5s);
  EXPECT_EQ(r.find("r-2"), nullptr);
  r.set_count(1);
  EXPECT_EQ(r.ready(), 1);
}

TEST_F(SimulatedRunner, ADeploymentWaitsForProtectedInstances) {
  Runner& r = make({});
  r.protect({"r-1"}, {}, 10min);
  r.deploy();
  world.run_for(9min);
  EXPECT_TRUE(r.deploying());
  EXPECT_EQ(r.ready(), 3);
  world.run_for(2min);
  EXPECT_FALSE(r.deploying());
  EXPECT_EQ(r.instances().size(), 2U);
}

TEST_F(SimulatedRunner, AReadingShowsOnlyWhatItsSignalsWould) {
  Runner& r = make({});
  r.run(1min, 45);
  r.find("r-2")->silent = true;
  const RunnerReading hidden = r.reading({.load = InstanceSignal{}});
  EXPECT_EQ(hidden.instances.at(0).tasks, 20);
  EXPECT_EQ(hidden.instances.at(1).tasks, std::nullopt);
  EXPECT_EQ(hidden.queued, std::nullopt);
  const RunnerReading totals = r.reading({.load = PrometheusSignal{}, .queue = SqsSignal{}});
  EXPECT_EQ(totals.busy, 40);
  EXPECT_EQ(totals.queued, 5);
}

TEST(SimulatedJob, RunsWithoutItsLeaseAfterThirtySecondsOfSilence) {
  World world;
  world.add_warehouse({.name = "W", .started = true, .cold_slowdown = 1});
  std::vector<RequestBody> asked;
  JobRun run;
  start_job(
      world, [&](RequestBody body, const OnReply&) { asked.push_back(std::move(body)); },
      {.target = "W", .work = {1min}, .steps = 3, .on_end = [&](const JobRun& r) { run = r; }});
  world.run_for(5min);
  EXPECT_EQ(run.ended - run.asked, 90s);
  ASSERT_EQ(asked.size(), 2U);
  EXPECT_TRUE(std::holds_alternative<ReleaseLease>(asked[1]));
}

}  // namespace
}  // namespace breakeven::sim

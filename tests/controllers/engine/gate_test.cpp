#include "tests/controllers/warehouse/scene.hpp"

namespace breakeven {
namespace {

// The engine alone, with one reading of a suspended Medium.
struct ByHand : testing::Test {
  ByHand() {
    const Output first = step(Lead{});
    const WarehouseReading reading{
        .name = "W", .state = WarehouseState::suspended, .size = Size::medium, .auto_resume = true};
    step(Result{first.commands.at(0).id, std::vector{reading}});
  }

  Output step(Event event) { return engine.step({}, {std::move(event)}); }
  Output ask_for_large() {
    return step(
        Request{7, {"oncall", true}, SetOverride{"W", {.size = Size::large}, 1h, "a test"}});
  }

  Engine engine{Settings{.warehouses = {resizable()}}};
};

TEST_F(ByHand, AWriteAndItsAcknowledgementWaitForTheStore) {
  const Output asked = ask_for_large();
  EXPECT_TRUE(asked.commands.empty());
  EXPECT_TRUE(asked.replies.empty());
  EXPECT_TRUE(step(Stored{asked.batch - 1}).commands.empty());
  const Output stored = step(Stored{asked.batch});
  EXPECT_EQ(std::get<AlterWarehouse>(stored.commands.at(0).action).change.size, Size::large);
  EXPECT_TRUE(std::holds_alternative<OverrideReceipt>(stored.replies.at(0).body));
}

TEST_F(ByHand, AFailedStoreSendsNothingAndClaimsNothing) {
  const BatchId batch = ask_for_large().batch;
  const Output failed = step(StoreFailed{});
  EXPECT_EQ(refusal_of(failed.replies.at(0)), Refusal::Kind::unavailable);
  EXPECT_TRUE(failed.commands.empty());
  EXPECT_TRUE(step(Stored{batch}).commands.empty());
  EXPECT_EQ(refusal_of(ask_for_large().replies.at(0)), Refusal::Kind::unavailable);
}

TEST_F(ByHand, LosingLeadershipDropsWhatWasHeld) {
  const BatchId batch = ask_for_large().batch;
  EXPECT_EQ(refusal_of(step(Follow{}).replies.at(0)), Refusal::Kind::unavailable);
  const Output late = step(Stored{batch});
  EXPECT_TRUE(late.commands.empty());
  EXPECT_EQ(late.wake, never);
}

TEST(Gate, SendsNoSecondChangeWhileOneIsInFlight) {
  Scene scene;
  scene.network = [](const Command& command) {
    return sim::Delivery{.back = is_write(command.action) ? 40s : 100ms};
  };
  scene.pin({.size = Size::large});
  scene.pin({.size = Size::xlarge});
  scene.run_for(35s);
  EXPECT_EQ(scene.writes().size(), 1U);
  scene.run_for(10s);
  EXPECT_EQ(scene.sizes_sent(), (std::vector{Size::large, Size::xlarge}));
}

TEST(Gate, ADryRunPrintsEachIntentOnceAndSendsNothingThenOrLater) {
  WarehouseSettings config = resizable();
  config.dry_run = true;
  Scene scene(config);
  scene.lease("a", long_job);
  scene.real.run(2min);
  scene.run_for(3min);
  scene.request(ReleaseLease{"a"});
  scene.run_for(20min);
  std::vector<std::string> printed;
  for (const sim::Sent& intent : scene.intents()) printed.push_back(sim::describe(intent.command));
  EXPECT_EQ(printed.size(), 3U) << testing::PrintToString(printed);
  scene.pin({.size = Size::large});
  scene.reload({.warehouses = {resizable()}});
  scene.run_for(5min);
  EXPECT_TRUE(scene.writes().empty());
}

TEST(Gate, ADryRunDoesNotPromiseALeaseWhatAnOverrideForbids) {
  WarehouseSettings config = resizable();
  config.dry_run = true;
  Scene scene(config);
  scene.pin({.size = Size::small});
  EXPECT_EQ(scene.lease("a", long_job).decision.reason, "lease_not_ready");
}

TEST(Gate, ADryRunLearnsOnlyFromTheSizeThatItSaw) {
  WarehouseSettings config = resizable();
  config.dry_run = true;
  Scene scene(config);
  scene.run_job(long_job, {.runtime = 20min, .size = Size::medium});
  scene.run_for(1min);
  const auto records = scene.records();
  const auto job = std::ranges::find(records, "job", &Record::kind);
  ASSERT_NE(job, records.end());
  EXPECT_EQ(std::get<std::int64_t>(job->fields->at("runs.0.size")), index_of(Size::medium));
}

TEST(Gate, AFreezeStopsAutomaticChangesButNotOverrides) {
  Scene scene;
  scene.request(SetFreeze{2h, "an incident"});
  EXPECT_FALSE(scene.lease("a", long_job).ready);
  scene.request(ReleaseLease{"a"});
  scene.real.run(5s);
  scene.run_for(5min);
  EXPECT_TRUE(scene.writes().empty());
  scene.pin({.size = Size::large}, 1min);
  scene.restart();
  scene.run_for(3min);
  EXPECT_EQ(scene.real.size(), Size::large);
  EXPECT_EQ(scene.status("W").decision.reason, "frozen");
  EXPECT_EQ(std::get<WarehouseStatus>(scene.status("W").detail).above_rest, CreditsPerHour(4));
  scene.run_for(2h);
  EXPECT_EQ(scene.real.size(), Size::medium);
}

}  // namespace
}  // namespace breakeven

#include "controllers/warehouse/policies/suspension.hpp"

#include "tests/controllers/warehouse/parts.hpp"

namespace breakeven::warehouse {
namespace {

TEST(Suspension, ProposesWithItsReason) {
  struct In {
    SteadyTime now = noon.steady;
    Observation seen = medium_with(0);
    Present present{Size::medium, true};
    Terms terms = medium_terms();
    Idleness idleness{.stay = 0s};
  };
  struct Case {
    const char* name;
    std::function<void(In&)> set_up;
    Power power;
    const char* reason;
  };
  const auto draining = [](In& in, bool ours) {
    in.seen = medium_with(1, 2);
    in.seen.state = WarehouseState::suspending;
    in.seen.suspended_by_us = ours;
  };
  using enum Power;
  for (const Case& one : std::vector<Case>{
           {"idle", [](In&) {}, suspend, "idle_suspend"},
           {"busy", [](In& in) { in.seen.running = 1; }, leave, "working"},
           {"a paid minute", [](In& in) { in.seen.paid_until = in.now + 1s; }, leave, "working"},
           {"a hold", [](In& in) { in.idleness.stay = 3s; }, leave, "working"},
           {"no history", [](In& in) { in.idleness.stay.reset(); }, leave, "idle_control_off"},
           {"min_idle", [](In& in) { in.terms.min_idle = 11s; }, leave, "working"},
           {"min_idle that only polls vouch for", [](In& in) { in.terms.min_idle = 5s; }, leave,
            "working"},
           {"a lease", [](In& in) { in.idleness.announced = true; }, leave, "working"},
           {"a waiting job", [](In& in) { in.idleness.job_waits = true; }, leave, "working"},
           {"an earlier reading", [](In& in) { in.now += 1s; }, leave, "working"},
           {"a slow reading", [](In& in) { in.seen.asked -= 10s; }, leave, "idle_control_off"},
           {"no AUTO_RESUME", [](In& in) { in.terms.auto_resume = false; }, leave,
            "auto_resume_off"},
           {"suspended", [](In& in) { in.present.up = false; }, leave, "suspended"},
           {"work after our SUSPEND", [&](In& in) { draining(in, true); }, resume,
            "suspension_undone"},
           {"work after someone else's", [&](In& in) { draining(in, false); }, leave, "working"}}) {
    In in;
    one.set_up(in);
    const auto proposal = propose_power(in.now, in.seen, in.present, in.terms, in.idleness).power;
    EXPECT_EQ(proposal.value, one.power) << one.name;
    EXPECT_EQ(proposal.why.reason->code, one.reason) << one.name;
  }
}

TEST(Suspension, LooksAgainAsThePaidMinuteEnds) {
  Observation seen = medium_with(0);
  seen.paid_until = noon.steady + 3s;
  EXPECT_EQ(
      propose_power(noon.steady, seen, {Size::medium, true}, medium_terms(), {.stay = 0s}).look_at,
      seen.paid_until);
}

}  // namespace
}  // namespace breakeven::warehouse

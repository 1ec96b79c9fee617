#include "controllers/warehouse/arbiter.hpp"

#include "controllers/warehouse/policies/configured.hpp"
#include "core/reasons/target.hpp"
#include "core/reasons/warehouse.hpp"
#include "tests/controllers/warehouse/parts.hpp"

namespace breakeven::warehouse {
namespace {

struct Arbitration {
  Arbitration() {
    shared.size.assume(Size::medium);
    shared.clusters.assume({1, 4});
    shared.policy.assume(ScalingPolicy::standard);
    asked.idle.power.why = {&reason::working};
    asked.queue.min_clusters = {1, {&reason::setting_kept}};
  }
  Plan plan() {
    asked.scheduled = propose_scheduled(terms);
    asked.budget = propose_for_budget(terms);
    const Present present{*shared.size.known(), true};
    return arbitrate(asked, {noon.steady, seen, present, terms, shared});
  }
  void load(Size size) { asked.load.size = {size, {&reason::size_for_work}}; }
  void lease(Size size) { asked.leases.size = {size, {&reason::upsize_pays}}; }
  void override(Size size) {
    asked.overridden.size = {size, {&reason::overridden}, Authority::person};
  }
  void others_set(Size size) { shared.size.observe(size, {{Size::medium}}, noon); }

  Proposals asked;
  Observation seen = medium_with(1);
  Terms terms = medium_terms();
  SharedSettings shared;
};

TEST(WarehouseArbiter, PicksASizeWithItsReason) {
  using enum Size;
  using A = Arbitration;
  struct Case {
    const char* name;
    std::function<void(A&)> set_up;
    Size size;
    const char* reason;
  };
  for (const Case& one : std::vector<Case>{
           {"nothing asks", [](A&) {}, medium, "back_to_rest"},
           {"load", [](A& a) { a.load(small); }, small, "size_for_work"},
           {"limits beat load", [](A& a) { a.load(x4large); }, x2large, "size_for_work"},
           {"a budget beats load",
            [](A& a) { a.load(large), a.terms.restraint = Restraint::no_time_buying; }, medium,
            "budget_shapes"},
           {"a schedule is a floor", [](A& a) { a.load(small), a.terms.scheduled.size = large; },
            large, "scheduled"},
           {"also for a lease", [](A& a) { a.lease(small), a.terms.scheduled.size = large; }, large,
            "scheduled"},
           {"a lone lease beats load", [](A& a) { a.lease(small), a.load(large); }, small,
            "upsize_pays"},
           {"but not other work",
            [](A& a) { a.lease(small), a.load(large), a.seen.other_work = true; }, large,
            "size_for_work"},
           {"an override beats a lease", [](A& a) { a.lease(xlarge), a.override(small); }, small,
            "overridden"},
           {"someone's increase stays", [](A& a) { a.others_set(x4large); }, x4large,
            "outside_increase_held"},
           {"a larger lease beats it", [](A& a) { a.others_set(large), a.lease(xlarge); }, xlarge,
            "upsize_pays"},
           {"so does a restore",
            [](A& a) {
              a.others_set(x4large), a.asked.rest = {{&reason::overridden}, Authority::person};
            },
            medium, "overridden"}}) {
    A arbitration;
    one.set_up(arbitration);
    const Plan plan = arbitration.plan();
    EXPECT_EQ(plan.size->value, one.size) << one.name;
    EXPECT_EQ(code_of(plan.size), one.reason) << one.name;
  }
}

TEST(WarehouseArbiter, PicksAClusterRangeWithItsReason) {
  using A = Arbitration;
  const Proposal<int> three{3, {&reason::queue_too_long}};
  const Proposal<int> pinned_two{2, {&reason::overridden}, Authority::person};
  struct Case {
    const char* name;
    std::function<void(A&)> set_up;
    CountRange range;
    const char* reason;
  };
  for (const Case& one : std::vector<Case>{
           {"a queue", [&](A& a) { a.asked.queue.min_clusters = three; }, {3, 4}, "queue_too_long"},
           {"a budget",
            [&](A& a) {
              a.asked.queue.min_clusters = three, a.terms.restraint = Restraint::fewer_clusters;
            },
            {2, 2},
            "budget_shapes"},
           {"a schedule beats it",
            [](A& a) {
              a.terms.scheduled.min_clusters = 3, a.terms.restraint = Restraint::fewer_clusters;
            },
            {3, 3},
            "scheduled"},
           {"an overridden minimum",
            [&](A& a) { a.asked.overridden.min_clusters = pinned_two; },
            {2, 4},
            "overridden"},
           {"an overridden maximum",
            [&](A& a) {
              a.asked.queue.min_clusters = three, a.asked.overridden.max_clusters = pinned_two;
            },
            {2, 2},
            "overridden"},
           {"a size's own cap",
            [](A& a) { a.terms.clusters = {1, 100}, a.lease(Size::x2large); },
            {1, 40},
            "setting_kept"}}) {
    A arbitration;
    one.set_up(arbitration);
    const Plan plan = arbitration.plan();
    EXPECT_EQ(plan.clusters->value, one.range) << one.name;
    EXPECT_EQ(code_of(plan.clusters), one.reason) << one.name;
  }
}

TEST(WarehouseArbiter, LeavesAloneWhatTheConfigDoes) {
  Arbitration arbitration;
  arbitration.terms.sizes.reset();
  arbitration.terms.clusters.reset();
  arbitration.lease(Size::large);
  const Plan plan = arbitration.plan();
  EXPECT_FALSE(plan.size || plan.clusters || plan.scaling_policy || plan.concurrency);
}

TEST(WarehouseArbiter, ReportsTheNeedBehindSomeoneElsesSize) {
  Arbitration arbitration;
  arbitration.others_set(Size::x4large);
  const Plan plan = arbitration.plan();
  EXPECT_EQ(plan.needs.size->value, Size::medium);
  EXPECT_EQ(plan.state.reason, &reason::outside_increase_held);
}

}  // namespace
}  // namespace breakeven::warehouse

#include "controllers/warehouse/policies/queue_policy.hpp"

#include "tests/controllers/warehouse/parts.hpp"

namespace breakeven::warehouse {
namespace {

// Shows `policy` the same load every five seconds, and returns the last observation.
Observation show(auto& policy, const Terms& terms, Duration span, Observation seen) {
  for (const SteadyTime end = seen.at.steady + span; seen.at.steady < end;) {
    seen.at = seen.at + 5s;
    policy.observe(seen, terms);
  }
  return seen;
}

TEST(QueuePolicy, AddsClustersForAQueueThatHasLastedHalfOfMaxQueue) {
  struct Case {
    int queued;
    Duration lasts;
    std::optional<Duration> max_queue;
    int minimum;
    const char* reason;
  };
  for (const Case& one : std::vector<Case>{{0, 10min, 30s, 1, "setting_kept"},
                                           {11, 10s, 30s, 1, "setting_kept"},
                                           {11, 20s, 30s, 3, "queue_too_long"},
                                           {60, 20s, 30s, 4, "queue_too_long"},
                                           {60, 10min, std::nullopt, 1, "setting_kept"}}) {
    Terms terms = medium_terms();
    terms.max_queue = one.max_queue;
    QueuePolicy policy;
    const Observation seen = show(policy, terms, one.lasts, medium_with(8, one.queued));
    const auto proposal = policy.propose(seen, terms).min_clusters;
    EXPECT_EQ(proposal->value, one.minimum) << one.queued;
    EXPECT_EQ(code_of(proposal), one.reason) << one.queued;
  }
}

TEST(QueuePolicy, KeepsTheClustersThatTheBusiestRecentMomentNeeded) {
  Terms terms = medium_terms();
  terms.max_queue = 30s;
  QueuePolicy policy;
  Observation seen = show(policy, terms, 1min, medium_with(8, 60));
  seen = show(policy, terms, 1min, medium_with(20, 0, seen.at));
  show(policy, terms, 150s, medium_with(1, 0, seen.at));
  EXPECT_EQ(policy.minimum(), 3);
}

}  // namespace
}  // namespace breakeven::warehouse

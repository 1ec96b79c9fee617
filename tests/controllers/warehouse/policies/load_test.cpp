#include "controllers/warehouse/policies/clusters.hpp"
#include "controllers/warehouse/policies/idle_hold.hpp"
#include "controllers/warehouse/policies/load_sizing.hpp"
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

TEST(ClusterPolicy, RunsTheClustersThatTheQueuePaysFor) {
  struct Case {
    int queued;
    Duration lasts;
    int minimum;
    const char* reason;
  };
  for (const Case& one : std::vector<Case>{{0, 10min, 1, "setting_kept"},
                                           {1, 10min, 1, "setting_kept"},
                                           {3, 5s, 1, "setting_kept"},
                                           {11, 5s, 2, "queue_wants_clusters"},
                                           {60, 5s, 4, "queue_wants_clusters"}}) {
    ClusterPolicy policy;
    const Observation seen = show(policy, medium_terms(), one.lasts, medium_with(8, one.queued));
    const auto proposal = policy.propose(seen, medium_terms()).min_clusters;
    EXPECT_EQ(proposal->value, one.minimum) << one.queued;
    EXPECT_EQ(code_of(proposal), one.reason) << one.queued;
  }
}

TEST(LoadSizing, MovesOnlyWhereItPays) {
  struct Case {
    const char* name;
    int running;
    double hour_value;
    bool leased;
    std::partial_ordering against_rest;
  };
  for (const Case& one : std::vector<Case>{
           {"time is cheap", 1, 0.1, false, std::partial_ordering::less},
           {"leased work shows nothing", 1, 0.1, true, std::partial_ordering::equivalent},
           {"no work", 0, 0.1, false, std::partial_ordering::equivalent}}) {
    Terms terms = medium_terms();
    terms.prices.hour_value = CreditsPerHour(one.hour_value);
    Observation seen = medium_with(one.running);
    seen.leased = one.leased;
    LoadSizing policy;
    const auto proposal = policy.propose(show(policy, terms, 2h, seen), terms).size;
    EXPECT_EQ((proposal ? proposal->value : terms.rest) <=> terms.rest, one.against_rest)
        << one.name;
  }
}

TEST(IdleHold, BridgesAPauseOnlyIfAnotherMinimumWouldCostMore) {
  for (const auto& [pause, holds] : {std::pair{20s, true}, {200s, false}}) {
    std::vector<Span> work;
    for (WallTime start = noon.wall; work.size() < 60; start += 1000s + work.size() * 7s) {
      work.push_back({start, start + 65s});
      work.push_back({start + 65s + pause, start + 68s + pause});
    }
    Timeline timeline;
    timeline.correct(work, noon.wall);
    IdleHold policy;
    policy.learn(timeline, 0.5);
    EXPECT_EQ(policy.hold() >= pause, holds) << pause.count();
  }
}

}  // namespace
}  // namespace breakeven::warehouse

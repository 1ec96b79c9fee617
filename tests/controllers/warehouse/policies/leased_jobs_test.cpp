#include "controllers/warehouse/policies/leased_jobs.hpp"

#include "controllers/warehouse/policies/predicted_jobs.hpp"
#include "core/reasons/warehouse.hpp"
#include "tests/controllers/warehouse/parts.hpp"

namespace breakeven::warehouse {
namespace {

Lease planned_at(Size size) {
  return {.terms = {.job = "nightly"},
          .size = size,
          .heavy = true,
          .why = {&reason::upsize_pays},
          .asked = noon.steady};
}

TEST(LeasePolicy, PlansASizeWithItsReason) {
  struct Case {
    LeaseTerms job;
    double hour_value;
    Size size;
    const char* reason;
  };
  for (const Case& one : std::vector<Case>{
           {{}, 8, Size::medium, "first_run"},
           {{.size = Size::x4large}, 8, Size::x2large, "size_requested"},
           {{.expected = 40min}, 8, Size::large, "upsize_pays"},
           {{.expected = 50s}, 8, Size::medium, "upsize_does_not_pay"},
           {{.expected = 40min}, 0.1, Size::small, "downsize_pays"},
           {{.expected = 40min, .deadline = 20min}, 2, Size::xlarge, "deadline_guess"}}) {
    Terms terms = medium_terms();
    terms.prices.hour_value = CreditsPerHour(one.hour_value);
    const LeasePlan plan = LeasePolicy().plan(medium_with(0), terms, one.job, {}, true, {});
    EXPECT_EQ(plan.size, one.size) << one.reason;
    EXPECT_EQ(plan.why.reason->code, one.reason);
  }
}

TEST(LeasePolicy, AnOverdueLeaseKeepsCapacityButAddsNone) {
  Lease lease = planned_at(Size::xlarge);
  lease.overdue = true;
  for (const Size present : {Size::medium, Size::large, Size::xlarge}) {
    EXPECT_EQ(LeasePolicy()
                  .propose(noon.steady, medium_with(0), {present, true}, medium_terms(), {lease})
                  .size->value,
              present);
  }
}

TEST(LeasePolicy, KeepsTheSizeOnlyUntilItHasSeenWhatElseRuns) {
  struct Case {
    Size left;
    Duration after;
    int running;
    const char* lingering;
  };
  for (const Case& one : std::vector<Case>{{Size::xlarge, 100ms, 1, "lease_ending"},
                                           {Size::xlarge, 5s, 1, "nothing"},
                                           {Size::xlarge, 5s, 0, "nothing"},
                                           {Size::small, 11s, 0, "upsize_waits"}}) {
    LeasePolicy policy;
    policy.on_end(noon.steady, planned_at(one.left), one.left);
    const Now now = noon + one.after;
    const LeaseProposals proposals = policy.propose(now.steady, medium_with(one.running, 0, now),
                                                    {one.left, true}, medium_terms(), {});
    EXPECT_EQ(code_of(proposals.lingering), one.lingering) << one.after.count();
    EXPECT_EQ(code_of(proposals.after), "lease_over");
  }
}

TEST(PredictionPolicy, AnnouncesAJobOnceJustBeforeItIsDue) {
  RecurringJobs jobs;
  jobs.restore({{{"nightly", noon.wall - 47h, 10min}, {"nightly", noon.wall - 23h, 10min}}});
  PredictionPolicy policy;
  EXPECT_FALSE(policy.take_due(noon.wall, jobs));
  EXPECT_EQ(policy.look_at(noon), noon.steady + 1h - 30s);
  EXPECT_EQ(policy.take_due(noon.wall + 1h - 30s, jobs).value().job, "nightly");
  EXPECT_FALSE(policy.take_due(noon.wall + 1h - 29s, jobs));
}

TEST(PredictionPolicy, EndsItsLeaseAfterAQuietMinuteOrWhenNothingComes) {
  using enum PredictionPolicy::Progress;
  const Lease lease{.asked = noon.steady, .began = noon.steady};
  for (const auto& [after, last_busy, progress] : {std::tuple{5min, -1min, expected},
                                                   {6min, -1min, absent},
                                                   {9min, 9min, expected},
                                                   {10min, 9min, ended}}) {
    EXPECT_EQ(PredictionPolicy::progress_of(lease, noon.steady + after,
                                            {.last_busy = noon.steady + last_busy}),
              progress)
        << after.count();
  }
}

}  // namespace
}  // namespace breakeven::warehouse

#pragma once

#include "controllers/warehouse/jobs/job_curve.hpp"
#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/terms.hpp"
#include "core/request.hpp"

namespace breakeven::warehouse {

struct LeaseQuestion {
  const LeaseTerms& job;
  const JobRuns& past;
  Size rest;
  SizeRange sizes;
  Prices prices;
  bool restrained = false;  // Its budget allows no upsize that only buys time.
  bool may_try = true;      // Whether a size may be tried for what it would show.
  std::optional<Real> max_slowdown;
  // Set under the promise: the most that a larger size may turn out to add.
  std::optional<Credits> spare;
};

struct LeasePlan {
  Size size = Size::xsmall;
  std::optional<Duration> runtime;
  Why why;
  std::optional<Credits> resting_credits;
};

// The size at which a job's credits plus the worth of its waiting are least. Under the promise that
// is the cheapest size that is not too slow, or a faster one that costs about the same.
LeasePlan plan_lease(const LeaseQuestion& question);

std::vector<JobStatus::Estimate> estimates_for(const JobRuns& past, SizeRange sizes,
                                               const Prices& prices);

}  // namespace breakeven::warehouse

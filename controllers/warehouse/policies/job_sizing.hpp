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
  bool restrained = false;        // Its budget allows no upsize that only buys time.
  bool may_try = true;            // Whether a size may be tried for what it would show.
  std::optional<Size> lingering;  // Still up after the job before.
};

struct LeasePlan {
  Size size = Size::xsmall;
  std::optional<Duration> runtime;
  Why why;
  bool borrowed = false;  // It keeps the size that the job before left.
};

// The size at which a job's credits plus the worth of its waiting are least.
LeasePlan plan_lease(const LeaseQuestion& question);

}  // namespace breakeven::warehouse

#include "controllers/warehouse/policies/predicted_jobs.hpp"

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {

std::optional<Prediction> PredictionPolicy::take_due(WallTime now, const RecurringJobs& jobs) {
  // At the start, and after a jump of the clock.
  if (announced_until_ == WallTime{} || announced_until_ > now + 1h ||
      (next_ && next_->due < now - 1min)) {
    announced_until_ = now;
    refresh(jobs);
  }
  if (!next_ || now < next_->due - lead) return std::nullopt;
  Prediction job = *next_;
  announced_until_ = job.due;
  refresh(jobs);
  return job;
}

Proposed<Size> PredictionPolicy::propose(WallTime now, Size rest) const {
  if (!kept_for_ || now < kept_for_->due - lead || now >= kept_for_->due + forecast::lateness)
    return std::nullopt;
  return Proposal<Size>{rest, why_predicted(*kept_for_)};
}

SteadyTime PredictionPolicy::look_at(Now now) const {
  return next_ ? std::max(now.steady + 1s, now.steady_at(next_->due) - lead) : never;
}

Why PredictionPolicy::why_predicted(const Prediction& job) {
  return {&reason::job_predicted, {{"job", job.job}, {"due", job.due}, {"runtime", job.runtime}}};
}

LeaseTerms PredictionPolicy::lease_for(const Prediction& job) {
  return {.job = job.job, .ttl = lead + forecast::lateness + 2 * job.runtime};
}

PredictionPolicy::Progress PredictionPolicy::progress_of(const Lease& lease, SteadyTime now,
                                                         const Observation& seen) {
  if (seen.last_busy > lease.asked)
    return now >= seen.last_busy + RecurringJobs::quiet ? Progress::ended : Progress::expected;
  return now > lease.began + lead + forecast::lateness ? Progress::absent : Progress::expected;
}

}  // namespace breakeven::warehouse

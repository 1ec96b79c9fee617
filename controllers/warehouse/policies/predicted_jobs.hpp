#pragma once

#include <optional>

#include "controllers/target/lease.hpp"
#include "controllers/warehouse/jobs/recurring.hpp"
#include "controllers/warehouse/proposals.hpp"

namespace breakeven::warehouse {

// Says when a recurring job is about to start, and when one that was expected is over.
class PredictionPolicy {
 public:
  static constexpr Duration lead = 30s;

  // Call it whenever `jobs` has learned more.
  void refresh(const RecurringJobs& jobs) { next_ = jobs.next_after(announced_until_); }
  // The job that starts within `lead`. Each is given once.
  std::optional<Prediction> take_due(WallTime now, const RecurringJobs& jobs);
  // For a job that needs no more than the resting size, and must not find a smaller one.
  void keep_resting_size(const Prediction& job) { kept_for_ = job; }

  [[nodiscard]] Proposed<Size> propose(WallTime now, Size rest) const;
  [[nodiscard]] SteadyTime look_at(Now now) const;

  static Why why_predicted(const Prediction& job);
  static LeaseTerms lease_for(const Prediction& job);

  enum class Progress : std::uint8_t { expected, ended, absent };
  static Progress progress_of(const Lease& lease, SteadyTime now, const Observation& seen);

 private:
  std::optional<Prediction> next_;
  WallTime announced_until_;
  std::optional<Prediction> kept_for_;
};

}  // namespace breakeven::warehouse

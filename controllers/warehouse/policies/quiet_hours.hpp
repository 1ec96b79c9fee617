#pragma once

#include <array>
#include <optional>

#include "controllers/warehouse/history/measurements.hpp"
#include "controllers/warehouse/policies/work_replay.hpp"
#include "controllers/warehouse/proposals.hpp"

namespace breakeven::warehouse {

// Under the promise, the hours of the day that can do with a smaller size: those that would have
// saved most for the waiting that they add, until the allowance is used.
class QuietHours {
 public:
  // `latest` is work that started within one `hour` of the local day.
  void learn(int hour, const WorkReplay& latest, const Terms& terms);
  // The present hour keeps its size, while that fits.
  void plan(int present, const Measurements& measured, const Terms& terms);

  // None is the resting size.
  [[nodiscard]] Proposed<Size> size_in(int hour, const Terms& terms) const;

 private:
  // A warehouse that is more than eight times too large needs another resting size.
  static constexpr int most_steps = 3;

  // All sums fade over a week. By the hour, and then by steps below the resting size.
  std::array<std::array<ReplayedWork, most_steps + 1>, 24> work_{};
  std::array<double, 24> days_{};  // On which that hour had work.
  int last_hour_ = -1;
  Duration allowed_{};
  Duration watched_{};
  std::optional<WallTime> until_;
  std::optional<Size> rest_;
  std::array<int, 24> steps_{};
};

}  // namespace breakeven::warehouse

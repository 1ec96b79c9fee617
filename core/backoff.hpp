#pragma once

#include <algorithm>

#include "core/outcome.hpp"

namespace breakeven {

// Doubles the wait after each failure in a row. The jitter comes from the time of the failure, so
// the engine needs no random source.
class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest) {}

  Duration fail(SteadyTime now, const Failure& failure) {
    const Duration doubled = std::min(longest_, first_ * (1 << std::min(failures_++, 16)));
    const auto noise = static_cast<std::uint64_t>(now.time_since_epoch().count()) * 2654435761U;
    const Duration jittered = doubled * static_cast<int>(750 + noise % 251) / 1000;
    const Duration wait =
        std::max(jittered, std::min<Duration>(failure.retry_after.value_or(0s), 1h));
    until_ = now + wait;
    return wait;
  }

  void succeed() { *this = Backoff(first_, longest_); }
  // Allows one attempt now, without forgetting the failures.
  void hurry() { until_ = long_ago; }

  [[nodiscard]] SteadyTime until() const { return until_; }
  [[nodiscard]] int failures() const { return failures_; }

 private:
  Duration first_;
  Duration longest_;
  int failures_ = 0;
  SteadyTime until_ = long_ago;
};

}  // namespace breakeven

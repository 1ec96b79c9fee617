#pragma once

#include <chrono>
#include <optional>

#include "core/time.hpp"

namespace breakeven {

// The engine's steady and wall time, real or sped up for the demo. Any thread may read it.
class Clock {
 public:
  using Real = std::chrono::steady_clock;

  Clock() = default;
  Clock(WallTime start, int speed) : start_(start), speed_(speed) {}

  [[nodiscard]] Now now() const {
    const auto elapsed = std::chrono::floor<Duration>((Real::now() - origin_) * speed_);
    return {SteadyTime(elapsed),
            start_ ? *start_ + elapsed
                   : std::chrono::floor<Duration>(std::chrono::system_clock::now())};
  }

  [[nodiscard]] Real::time_point real_time_of(SteadyTime time) const {
    return origin_ +
           (Real::duration(time.time_since_epoch()) + Real::duration(speed_ - 1)) / speed_;
  }

 private:
  Real::time_point origin_ = Real::now();
  std::optional<WallTime> start_;
  int speed_ = 1;
};

}  // namespace breakeven

#pragma once

#include <optional>

#include "controllers/warehouse/history/measurements.hpp"
#include "core/decision.hpp"

namespace breakeven::warehouse {

// How long to stay up once idle: the hold that would have cost least over the recent past, of those
// that would have kept within the allowed slowdown. Where the work repeats on a period, the same
// moment of earlier periods says whether more is about to come.
class IdleHold {
 public:
  // Returns a change that people should hear of.
  std::optional<Why> learn(const Measurements& measured, const Terms& terms, Size size);
  // From before a restart.
  void adopt(Duration hold) { hold_ = hold; }
  [[nodiscard]] Duration hold() const { return hold_; }

  // How much longer to stay up, when it has been idle for `idle`.
  [[nodiscard]] Duration stay(const Timeline& timeline, WallTime now, Duration idle) const;

  // With no history, the published cost of a resume is all that there is to go by.
  static Duration unmeasured_hold(const Terms& terms, Size size);

 private:
  [[nodiscard]] std::optional<Duration> stay_by_period(const std::vector<Span>& spans,
                                                       WallTime now) const;

  Duration hold_{};
  bool held_back_ = false;  // A shorter hold would cost less, but slow the work too much.
  std::optional<Duration> period_;
  double resume_cost_ = 0;  // Its waiting, in seconds of the warehouse.
};

}  // namespace breakeven::warehouse

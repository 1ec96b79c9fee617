#pragma once

#include <vector>

#include "controllers/warehouse/timeline.hpp"

namespace breakeven::warehouse {

// How long to stay up once idle: the hold that would have cost least over the recent past, counting
// idle seconds, minutes paid twice and a cold cache. Where the work repeats on a period, only the
// same moment of earlier periods is consulted.
class IdleHold {
 public:
  // `impatience` is hour_value over the warehouse's own hourly rate.
  void learn(const Timeline& timeline, double impatience);

  // A hold from before a restart stands until there is enough of a timeline to judge it by.
  void adopt(Duration hold) {
    hold_ = hold;
    learned_at_ = hold > 0s ? 40 : 0;
  }
  [[nodiscard]] Duration hold() const { return hold_; }

  // How much longer to stay up, when it has been idle for `idle`.
  [[nodiscard]] Duration stay(const Timeline& timeline, WallTime now, Duration idle) const;

 private:
  [[nodiscard]] std::optional<Duration> stay_by_period(const std::vector<Span>& spans,
                                                       WallTime now) const;

  Duration hold_{};
  std::optional<Duration> period_;
  // For each span up to `last_start_`: the seconds lost if it finds the warehouse suspended.
  std::vector<float> resume_costs_;
  WallTime last_start_;
  std::size_t learned_at_ = 0;
};

}  // namespace breakeven::warehouse

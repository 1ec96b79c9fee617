#pragma once

#include <map>
#include <optional>
#include <vector>

#include "controllers/budget/period.hpp"

namespace breakeven::budget {

// What a group of warehouses has spent in one period. The daemon's own meter is prompt, and
// Snowflake's figures correct it when they come.
class Spending {
 public:
  // Starts a period afresh. The last week's hours stay, for the forecast.
  void begin(const Span& period);
  // Carries the total over to another period, after the clock was set back.
  void redate(const Span& period);
  // Call it after those, and before anything else, at each new time.
  void advance(WallTime now);
  // After a step of the clock our hours no longer line up with Snowflake's, so from now on its
  // figures may not lower the period's total.
  void hold_total() { held_ = spent(); }
  // From the daemon's own meter, for the present hour. Adding nothing marks the hour as watched.
  void add(Credits credits);
  // Resource monitors have counted this much in the period, with cloud services.
  void set_floor(Credits credits) { floor_ = credits; }

  // Where the next read of metering history must start, and whether one is due.
  [[nodiscard]] WallTime metering_since() const;
  [[nodiscard]] bool wants_metering(WallTime now) const;
  // Takes the group's credits for each hour, from a read that began at `since`.
  void reconcile(WallTime now, WallTime since, const std::map<WallTime, Credits>& metered);
  // The group has changed, so what was metered has to be read again.
  void regroup();

  [[nodiscard]] const Span& period() const { return period_; }
  [[nodiscard]] WallTime last_hour() const;
  [[nodiscard]] Credits spent() const;
  // Spent, plus the last week's average for each hour of the day that is still to come. None until
  // a whole day is known.
  [[nodiscard]] std::optional<Credits> forecast(WallTime now) const;

  static void fields(auto& self, auto& field) {
    field("period", self.period_);
    field("first_hour", self.first_hour_);
    field("hours", self.hours_);
    field("earlier", self.earlier_);
    field("floor", self.floor_);
    field("held", self.held_);
    field("metered_until", self.metered_until_);
  }

 private:
  [[nodiscard]] Credits counted() const;
  [[nodiscard]] WallTime hour_at(std::size_t index) const;

  Span period_;
  // A week of hours, ending with the present one. One that nobody watched is negative.
  WallTime first_hour_;
  std::vector<Credits> hours_;
  Credits earlier_;  // In this period, before `first_hour_`.
  Credits floor_;
  Credits held_;
  WallTime metered_until_;
};

}  // namespace breakeven::budget

#pragma once

#include <vector>

#include "core/money.hpp"
#include "core/time.hpp"

namespace breakeven::warehouse {

// The last week's account of the latency that the daemon has added, against what it may add.
class Allowance {
 public:
  // Seconds, summed over statements.
  struct Day {
    WallTime start;
    Real statements;
    Real latency;
    Real permitted;  // Each statement's latency times the max_slowdown then in force.
    Real waited;     // For our resumes.
    Real by_size;    // Added by a size below the resting one.
    Real cold;       // Run time on a cache that we lost. Only part of it is added.
    Real shared;     // What others added to that. Shorter statements would have met fewer.

    bool operator==(const Day&) const = default;
    static void fields(auto& self, auto& field) {
      field("start", self.start);
      field("statements", self.statements);
      field("latency", self.latency);
      field("permitted", self.permitted);
      field("waited", self.waited);
      field("by_size", self.by_size);
      field("cold", self.cold);
      field("shared", self.shared);
    }
  };

  struct Balance {
    double statements = 0;
    double usual = 0;  // The latency that they would have had.
    double added = 0;
    double by_size = 0;  // Of that.
    double allowed = 0;
    double days = 0;

    // What may still be spent over the next day. A debt counts tenfold, so that spending has
    // stopped by the time that the limit is reached.
    [[nodiscard]] double spare() const;
  };

  // The share of the allowance that is spent on purpose. The rest covers errors of measurement.
  static constexpr double aim = 0.85;

  Day& day_of(WallTime time);
  [[nodiscard]] Balance balance(double cold_factor) const;

  [[nodiscard]] const std::vector<Day>& days() const { return days_; }
  void adopt(std::vector<Day> days) { days_ = std::move(days); }

 private:
  std::vector<Day> days_;  // Oldest first.
};

}  // namespace breakeven::warehouse

#pragma once

#include "core/backoff.hpp"
#include "core/warehouse_readings.hpp"

namespace breakeven::warehouse {

// When to read query history: often while little is known, then every three hours, and never so
// often that it costs over half a percent of the warehouse's bill.
class HistoryPace {
 public:
  static constexpr Duration reach = std::chrono::days{6};

  // On a warehouse of its own, all reads fall at the same few times, so that it wakes rarely.
  [[nodiscard]] bool due(Now now, Credits spent, bool own_warehouse) const {
    const bool in_slot = !since_ || now.wall.time_since_epoch() % 6h < 10min;
    return !reading_ && now.steady >= std::max(next_, backoff_.until()) && spent >= next_spent_ &&
           (in_slot || !own_warehouse);
  }

  // Returns the time after which statements are wanted.
  WallTime begin(Now now) {
    reading_ = true;
    return since(now);
  }

  void succeed(Now now, const History& history, Credits spent, Credits cost) {
    reading_ = false;
    backoff_.succeed();
    since_ = since(now);
    known_from_ = std::min(known_from_, now.wall);
    for (const HistoryRow& row : history.rows) {
      since_ = std::max(*since_, row.end);
      known_from_ = std::min(known_from_, row.start);
    }
    next_ = now.steady + std::clamp<Duration>((now.wall - known_from_) / 3, 10min, 3h);
    next_spent_ = spent + cost * 200;
  }

  // Returns whether this is the first failure in a row.
  bool fail(Now now, const Failure& failure) {
    reading_ = false;
    backoff_.fail(now.steady, failure);
    return backoff_.failures() == 1;
  }

  [[nodiscard]] bool reading() const { return reading_; }

 private:
  [[nodiscard]] WallTime since(Now now) const {
    return std::clamp(since_.value_or(WallTime{}), now.wall - reach, now.wall);
  }

  bool reading_ = false;
  std::optional<WallTime> since_;
  WallTime known_from_ = WallTime::max();
  SteadyTime next_ = long_ago;
  Credits next_spent_;
  Backoff backoff_{1h, 24h};
};

}  // namespace breakeven::warehouse

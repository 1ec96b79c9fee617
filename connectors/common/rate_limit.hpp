#pragma once

#include "connectors/common/call.hpp"

namespace breakeven::connectors {

// A token bucket: `burst` requests at once, then one for each `interval`, in order of asking.
class RateLimit {
 public:
  RateLimit(int burst, Duration interval) : interval_(interval), credit_(interval * (burst - 1)) {}

  // Waits for a turn. It fails at once if that would come too near the call's deadline.
  Fallible<Done> take(const Call& call);

  // Gives no turn before `time`, because the service has asked for that.
  void hold_until(SteadyTime time) { drained_at_ = std::max(drained_at_, time + credit_); }

 private:
  Duration interval_;
  Duration credit_;
  SteadyTime drained_at_ = long_ago;  // When the turns given so far have all been paid for.
};

}  // namespace breakeven::connectors

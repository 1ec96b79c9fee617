#pragma once

#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

// Keeps as many clusters running as the queue pays for: one more once the waiting has cost more
// than a cluster, and one fewer once the last has long cost more than the waiting that it prevents.
// It moves the minimum and leaves the maximum open, so Snowflake can still grow without the daemon.
class ClusterPolicy {
 public:
  void observe(const Observation& seen, Duration elapsed, const Terms& terms);
  // Takes over a minimum that we set before a restart.
  void adopt(int minimum) {
    minimum_ = minimum;
    usual_load_ = (minimum - 1) * cluster_slots;
  }

  // The same load needs fewer clusters once it runs this many sizes larger.
  void upsized(int steps);

  [[nodiscard]] int minimum() const { return minimum_; }
  // No reason is given until it has moved.
  [[nodiscard]] const Why& why_minimum() const { return why_; }
  [[nodiscard]] ScalingPolicy policy(const Terms& terms) const;
  [[nodiscard]] Why why_policy(const Terms& terms) const;

 private:
  void move_to(int minimum, Why why);

  int minimum_ = 1;
  Why why_;
  Credits waited_;  // Beyond what another cluster would have cost.
  Credits wasted_;  // On the last cluster, beyond the waiting that it prevented.
  double usual_load_ = 0;
  SteadyTime now_;
  SteadyTime raised_at_ = long_ago;
  SteadyTime surging_until_ = long_ago;
};

}  // namespace breakeven::warehouse

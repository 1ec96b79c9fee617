#pragma once

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/proposals.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

// Keeps as many clusters running as the queue pays for: one more once the waiting has cost more
// than a cluster, and one fewer once the last has long cost more than the waiting that it prevents.
// It moves the minimum and leaves the maximum open, so Snowflake can still grow without the daemon.
class ClusterPolicy {
 public:
  void observe(const Observation& seen, const Terms& terms);
  // Takes over a minimum that we set before a restart.
  void adopt(int minimum) {
    minimum_ = minimum;
    usual_load_ = (minimum - 1) * cluster_slots;
  }

  [[nodiscard]] ClusterProposals propose(const Observation& seen, const Terms& terms) const;
  [[nodiscard]] int minimum() const { return minimum_; }

 private:
  void follow_size(Size size);
  void move_to(int minimum, Why why);

  int minimum_ = 1;
  Why why_;              // Of its last move.
  bool moving_ = false;  // No reading has shown that move yet.
  std::optional<Size> size_;
  Credits waited_;  // Beyond what another cluster would have cost.
  Credits wasted_;  // On the last cluster, beyond the waiting that it prevented.
  double usual_load_ = 0;
  SteadyTime raised_at_ = long_ago;
  SteadyTime surging_until_ = long_ago;
};

}  // namespace breakeven::warehouse

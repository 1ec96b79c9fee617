#pragma once

#include <optional>

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/proposals.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

// Adds capacity for a queue that has lasted half of max_queue: first clusters, and then size. It
// moves the minimum and leaves the maximum open, so Snowflake can still grow without the daemon.
class QueuePolicy {
 public:
  // Returns an alert once a queue has outlasted max_queue with nothing left to add.
  std::optional<Why> observe(const Observation& seen, const Terms& terms);
  // Takes over a minimum that we set before a restart.
  void adopt(int minimum) { minimum_ = minimum; }

  [[nodiscard]] QueueProposals propose(const Observation& seen, const Terms& terms) const;
  [[nodiscard]] int minimum() const { return minimum_; }
  // The longest that a queue has lasted in the last five minutes. No statement has waited longer.
  [[nodiscard]] Duration queueing(SteadyTime now) const;

 private:
  void follow_queue(const Observation& seen);
  bool add_clusters(const Observation& seen, const Terms& terms, bool overdue);
  void remove_clusters(const Observation& seen, const Terms& terms);
  void move_to(int minimum, SteadyTime now, Why why);

  std::optional<SteadyTime> queue_since_;
  SteadyTime queued_at_ = long_ago;
  Duration longest_{};
  SteadyTime longest_at_ = long_ago;
  bool alerted_ = false;

  int minimum_ = 1;
  Why why_;                              // Of its last move.
  bool moving_ = false;                  // No reading has shown that move yet.
  std::optional<SteadyTime> needed_at_;  // When the last cluster last had work.
  int calm_load_ = 0;                    // The most statements since then.

  Proposed<Size> size_;
  SteadyTime raised_at_ = long_ago;
};

}  // namespace breakeven::warehouse

#pragma once

#include <optional>

#include "controllers/runner/pool.hpp"

namespace breakeven::runner {

// The work that a runner has in hand.
struct Load {
  int busy = 0;
  int queued = 0;
  // The slots that they would fill: more than one a task where CPU or heap runs out first.
  double demand = 0;
  double certain = 0;                    // The part of `demand` that is no guess.
  std::optional<Duration> overflow_for;  // Set while every instance is full and tasks wait.
  bool queue_hidden = false;             // No signal shows them, so `queued` is an estimate.
};

// Turns readings into a Load, estimating the queue where it is hidden.
class LoadGauge {
 public:
  // None if no signal says anything about the load.
  std::optional<Load> measure(SteadyTime now, const Pool& pool, const RunnerSettings& settings);

 private:
  double slots_in_use(SteadyTime now, const Pool& pool, const RunnerSettings& settings);
  [[nodiscard]] double hidden_queue(const Pool& pool, const Load& load) const;
  void learn_fan_out(const Pool& pool);

  std::optional<SteadyTime> full_since_;
  std::optional<SteadyTime> queue_since_;
  int busy_when_full_ = 0;
  double tasks_seen_ = 0;  // These two fade together; their ratio is the fan-out.
  double executions_seen_ = 0;
};

}  // namespace breakeven::runner

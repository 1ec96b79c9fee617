#pragma once

#include <string>

#include "core/backoff.hpp"
#include "core/settings.hpp"

namespace breakeven::runner {

// Readings that a sequence needs on top of the routine ones: one at `first`, and more after it.
struct PollNeed {
  SteadyTime first = never;
  Duration period{};
};

// The time between routine polls, which grows with the number of runners.
Duration poll_period(const Settings& settings);
// How long a reading is good for.
Duration reading_life(const Settings& settings);

// When to poll one runner.
class PollSchedule {
 public:
  // The polls of a large fleet are spread out by each runner's place in the config.
  PollSchedule(const std::string& name, SteadyTime now, const Settings& settings);

  // Never while one is under way.
  [[nodiscard]] SteadyTime due(PollNeed need) const;
  void on_sent(SteadyTime now, const Settings& settings);
  void on_answer(SteadyTime now, const Failure* failure);
  void poll_by(SteadyTime time) { next_ = std::min(next_, time); }
  // A person is waiting for a reading from after now.
  void hurry(SteadyTime now);

  [[nodiscard]] int failures() const { return backoff_.failures(); }

 private:
  Duration offset_;
  bool polling_ = false;
  SteadyTime last_ = long_ago;
  SteadyTime next_;
  Backoff backoff_{2s, 1min};
};

}  // namespace breakeven::runner

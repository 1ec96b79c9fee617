#pragma once

#include <algorithm>
#include <cstddef>

#include "core/time.hpp"

namespace breakeven::warehouse {

// When to send the account's one SHOW. Each warehouse says when it next needs it, and the soonest
// wins.
class PollSchedule {
 public:
  void want(SteadyTime time) { wanted_ = std::min(wanted_, time); }
  // A job or a person waits for it.
  void hurry() {
    wanted_ = long_ago;
    urgent_ = true;
  }

  [[nodiscard]] SteadyTime due(std::size_t warehouses) const {
    // In a large account some decision is always near, and each SHOW is long.
    const Duration spacing =
        urgent_ ? 250ms : std::max<Duration>(500ms, 3ms * static_cast<int>(warehouses));
    return std::max(wanted_, last_sent_ + spacing);
  }
  void on_sent(SteadyTime now) { last_sent_ = now; }
  // Every warehouse steps after an answer, and so says again what it wants.
  void on_answer() {
    wanted_ = never;
    urgent_ = false;
  }

 private:
  SteadyTime wanted_ = long_ago;
  SteadyTime last_sent_ = long_ago;
  bool urgent_ = false;
};

}  // namespace breakeven::warehouse

#pragma once

#include <algorithm>
#include <cstdint>

#include "core/time.hpp"

namespace breakeven::warehouse {

// What the warehouses share of their account: each says when it next needs the one SHOW.
struct PollPlan {
  SteadyTime wanted = long_ago;
  bool urgent = false;     // A job or a person waits for it.
  std::uint64_t sent = 0;  // Polls so far.
  int history_reads = 0;   // In flight.

  void want(SteadyTime time) { wanted = std::min(wanted, time); }
  void hurry() {
    wanted = long_ago;
    urgent = true;
  }
};

}  // namespace breakeven::warehouse

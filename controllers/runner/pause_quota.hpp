#pragma once

#include "core/time.hpp"

namespace breakeven::runner {

// All runners share Matillion's 60 calls a minute, and a pause takes about eight.
class PauseQuota {
 public:
  bool take(SteadyTime now) {
    if (now < next_) return false;
    next_ = now + 15s;
    return true;
  }

 private:
  SteadyTime next_ = long_ago;
};

}  // namespace breakeven::runner

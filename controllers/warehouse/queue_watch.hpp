#pragma once

#include "controllers/warehouse/sight.hpp"

namespace breakeven::warehouse {

// Tells a queue that is running away from a burst that will drain by itself.
class QueueWatch {
 public:
  // Returns when the queue began, once it has grown, or has lasted, and more clusters cannot soon
  // absorb it.
  std::optional<Now> observe(const Sight& sight, const Terms& terms) {
    const bool may_add_cluster = terms.clusters && sight.clusters < terms.clusters->max;
    if (sight.backlog() < (may_add_cluster ? std::max(1, sight.running / 4) : 1)) {
      since_.reset();
      return std::nullopt;
    }
    if (!since_) {
      since_ = sight.at;
      first_load_ = sight.running + sight.queued;
    }
    const Duration lasted = sight.at.steady - since_->steady;
    const int growth = sight.running + sight.queued - first_load_;
    const bool runaway =
        (lasted >= 2s && growth >= 4) || (lasted >= 8s && growth >= 0) || lasted >= 20s;
    return runaway ? since_ : std::nullopt;
  }

 private:
  std::optional<Now> since_;
  int first_load_ = 0;
};

}  // namespace breakeven::warehouse

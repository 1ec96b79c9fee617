#pragma once

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

// Tells a queue that is running away from a burst that will drain by itself.
class QueueWatch {
 public:
  // Returns when the queue began, once it has grown, or has lasted, and more clusters cannot soon
  // absorb it.
  std::optional<Now> observe(const Observation& seen, const Terms& terms) {
    const bool may_add_cluster = terms.clusters && seen.clusters < terms.clusters->max;
    if (seen.backlog() < (may_add_cluster ? std::max(1, seen.running / 4) : 1)) {
      since_.reset();
      return std::nullopt;
    }
    if (!since_) {
      since_ = seen.at;
      first_load_ = seen.running + seen.queued;
    }
    const Duration lasted = seen.at.steady - since_->steady;
    const int growth = seen.running + seen.queued - first_load_;
    const bool runaway =
        (lasted >= 2s && growth >= 4) || (lasted >= 8s && growth >= 0) || lasted >= 20s;
    return runaway ? since_ : std::nullopt;
  }

 private:
  std::optional<Now> since_;
  int first_load_ = 0;
};

}  // namespace breakeven::warehouse

#pragma once

#include <algorithm>
#include <cmath>

#include "controllers/target/proposal.hpp"
#include "core/settings.hpp"

namespace breakeven::runner {

inline int instances_for(double tasks, const RunnerSettings& settings) {
  return static_cast<int>(std::ceil(std::clamp(tasks / settings.tasks_per_instance, 0.0, 1e6)));
}

}  // namespace breakeven::runner

#pragma once

#include <optional>

#include "controllers/runner/pool.hpp"
#include "controllers/target/proposal.hpp"

namespace breakeven::runner {

// A lower count that stops only idle instances.
struct Cut {
  int from = 0;
  int to = 0;
  Ids victims;  // Empty where the platform chooses, in which case every instance is idle.
  int ready_victims = 0;

  bool operator==(const Cut&) const = default;
  static void fields(auto& self, auto& field) {
    field("from", self.from);
    field("to", self.to);
    field("victims", self.victims);
  }
};

// The deepest cut towards `wanted` that the latest reading allows, if any does. It prefers
// `earlier` victims, which are already unprotected.
std::optional<Cut> deepest_cut(SteadyTime now, const Pool& pool, int current, int wanted,
                               const RunnerSettings& settings, const Ids& earlier = {});

// Set if the cut's pause, or without one its race with a new task, costs more than it saves.
std::optional<Why> too_dear(const Cut& cut, const Pool& pool, Authority authority,
                            const RunnerSettings& settings);

}  // namespace breakeven::runner

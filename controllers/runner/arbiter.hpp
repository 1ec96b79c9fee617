#pragma once

#include <optional>
#include <vector>

#include "controllers/runner/proposal.hpp"

namespace breakeven::runner {

// What each source asks of the count, strongest first.
struct Claims {
  std::optional<Proposal> pinned;     // An override.
  std::optional<Proposal> hands_off;  // Another writer's count, which we leave alone.
  std::optional<Proposal> raised;     // An outside increase, which may pass the maximum.
  Proposal minimum;
  int maximum = 0;
  std::vector<Proposal> floors;  // Leases, schedules, then load. The first wins a tie.
};

// The most that anything needs, inside the limits.
Proposal need_of(const Claims& claims);
// The count to keep, once people have had their say.
Proposal arbitrate(const Claims& claims);

// The largest count among the windows that are open, or will be when a new instance is ready.
std::optional<Proposal> scheduled_count(WallTime now, const RunnerSettings& settings);

}  // namespace breakeven::runner

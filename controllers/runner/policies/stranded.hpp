#pragma once

#include <optional>

#include "controllers/runner/pool.hpp"
#include "controllers/target/proposal.hpp"

namespace breakeven::runner {

// How many instances ECS cannot stop, or must not, outside a deployment.
int held_instances(const Pool& pool, const RunnerSettings& settings);

// Below the number of protected instances, a count turns any lapse or release of protection into a
// scale-in with no pause. So it is raised to that number first, and then lowered the safe way. A
// count that is `yielded` to another writer is raised only when protection is about to lapse.
std::optional<Proposal<int>> stranded_count(SteadyTime now, const Pool& pool, int current,
                                            bool yielded, const RunnerSettings& settings);

}  // namespace breakeven::runner

#pragma once

#include "controllers/runner/pool.hpp"

namespace breakeven::runner {

// Short, so that a dead daemon soon stops holding up deployments.
inline constexpr Duration protection_expiry = 10min;

struct ProtectionChange {
  Ids protect;
  Ids release;
};

// Keeps busy instances protected against other people's scale-ins.
ProtectionChange protect_busy(SteadyTime now, const Pool& pool, int desired,
                              const RunnerSettings& settings);
// How many instances ECS cannot stop, or must not, outside a deployment.
int held_instances(const Pool& pool, const RunnerSettings& settings);
// Whether a busy instance is about to lose its protection.
bool protection_lapsing(SteadyTime now, const Pool& pool);
ProtectionChange release_all(const Pool& pool);
// Leaves the platform only `victims` to choose from.
ProtectionChange protect_all_but(const Ids& victims, const Pool& pool);

}  // namespace breakeven::runner

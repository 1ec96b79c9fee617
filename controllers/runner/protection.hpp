#pragma once

#include "controllers/runner/fleet.hpp"

namespace breakeven::runner {

// Short, so that a dead daemon soon stops holding up deployments.
inline constexpr Duration protection_expiry = 10min;

struct ProtectionChange {
  Ids protect;
  Ids release;
};

// Keeps busy instances protected against other people's scale-ins.
ProtectionChange protect_busy(SteadyTime now, const Fleet& fleet, int desired,
                              const RunnerSettings& settings);
// How many instances ECS cannot stop, or must not, outside a deployment.
int held_instances(const Fleet& fleet, const RunnerSettings& settings);
// Whether a busy instance is about to lose its protection.
bool protection_lapsing(SteadyTime now, const Fleet& fleet);
ProtectionChange release_all(const Fleet& fleet);
// Leaves the platform only `victims` to choose from.
ProtectionChange protect_all_but(const Ids& victims, const Fleet& fleet);

}  // namespace breakeven::runner

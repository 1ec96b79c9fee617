#pragma once

#include <optional>

#include "controllers/runner/load.hpp"
#include "controllers/target/proposal.hpp"

// The counts that the config asks for.
namespace breakeven::runner {

Proposal<int> minimum_count(const Load& load, const RunnerSettings& settings);

// The largest count among the windows that are open, or will be when a new instance is ready.
std::optional<Proposal<int>> scheduled_count(WallTime now, const RunnerSettings& settings);

}  // namespace breakeven::runner

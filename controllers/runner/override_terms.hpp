#pragma once

#include <optional>
#include <string>

#include "controllers/runner/situation.hpp"
#include "core/request.hpp"

// What an override of a runner can and will do.
namespace breakeven::runner {

// `current` is the count, if it is known.
std::optional<Refusal> check_override(const std::string& name, const Pin& pin, bool force,
                                      std::optional<int> current, const RunnerSettings& settings);

// For a situation whose choice is the override.
OverrideReceipt quote_override(const Situation& situation);

}  // namespace breakeven::runner

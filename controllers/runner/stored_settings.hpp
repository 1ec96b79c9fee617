#pragma once

#include "core/record.hpp"
#include "core/settings.hpp"

// Enough of a runner's settings to put it back at rest after it has left the config.
namespace breakeven::runner {

Fields store_settings(const RunnerSettings& settings);
RunnerSettings settings_from(const Fields& fields);

// Whether both name the same instances, however they are reached.
bool is_same_service(const Platform& a, const Platform& b);

}  // namespace breakeven::runner

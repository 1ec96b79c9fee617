#pragma once

#include "core/record.hpp"
#include "core/settings.hpp"

// Enough of a runner's settings to put it back at rest after it has left the config.
namespace breakeven::runner {

Fields store_settings(const RunnerSettings& settings);
RunnerSettings settings_from(const Fields& fields);

}  // namespace breakeven::runner

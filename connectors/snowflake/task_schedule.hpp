#pragma once

#include <optional>
#include <string_view>

#include "core/time.hpp"

namespace breakeven::connectors {

// The first run after `now`, for a schedule such as "30 MINUTE", which counts from `resumed`, or
// "USING CRON 0 2 * * MON-FRI Europe/London". None if it cannot be told or is over a year away.
std::optional<WallTime> next_task_run(std::string_view schedule, std::optional<WallTime> resumed,
                                      WallTime now);

}  // namespace breakeven::connectors

#pragma once

#include <optional>
#include <vector>

#include "controllers/target/target.hpp"
#include "controllers/warehouse/actuator.hpp"

// How far a warehouse is from rest, and from need.

namespace breakeven::warehouse {

// Each setting that differs from its resting value, may yet come to, or cannot be vouched for.
std::vector<Unrest> unrest_of(const Tick& tick, const Actuator& actuator, const Writer& writer,
                              const WarehouseSettings& settings, const Terms& terms);

// Set if the plan, or a failing write, leaves it with more than it needs.
std::optional<Excess> excess_of(const std::string& name, const Plan& plan, const Situation& now,
                                const Why* write_failure);

}  // namespace breakeven::warehouse

#pragma once

#include <optional>

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/terms.hpp"
#include "core/request.hpp"

// Which overrides a warehouse takes, and what they cost.

namespace breakeven::warehouse {

// `added` is what is asked for now, and `all` what would then be in force.
std::optional<Refusal> check_override(const Pin& added, const Pin& all, bool force,
                                      const WarehouseSettings& settings,
                                      const std::optional<WarehouseReading>& reading);

OverrideReceipt price_override(const Pin& added, const Pin& all, const Observation& seen,
                               const Terms& terms);

Pin within_limits(Pin pin, const WarehouseSettings& settings);

}  // namespace breakeven::warehouse

#pragma once

#include "controllers/warehouse/proposals.hpp"
#include "controllers/warehouse/terms.hpp"

// The proposals that follow from the config and the budget alone.

namespace breakeven::warehouse {

ConfigProposals propose_configured(const WarehouseSettings& settings);
Capacity propose_scheduled(const Terms& terms);
BudgetProposals propose_for_budget(const Terms& terms);

}  // namespace breakeven::warehouse

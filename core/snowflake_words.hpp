#pragma once

#include <string>
#include <string_view>

#include "core/billing.hpp"
#include "core/outcome.hpp"

// Snowflake's spellings, for the live connector and for exported files alike.

namespace breakeven {

std::string quote_name(std::string_view stored_name);
std::string quote_text(std::string_view text);

// From SHOW WAREHOUSES' columns, in any case. The error names a kind that cannot be managed.
Outcome<Hardware, std::string> hardware_of(std::string_view type,
                                           std::string_view resource_constraint,
                                           std::string_view generation);

}  // namespace breakeven

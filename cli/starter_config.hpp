#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "connectors/checkup/survey.hpp"

// The text that `init` writes.

namespace breakeven {

// `connection` is named only if a secret is not in a file, since the service's user has no
// connections.toml of its own. `folder` is where the config goes.
std::string snowflake_table(const SnowflakeAccount& account, const std::string& connection,
                            const std::filesystem::path& folder);

// In dry run, with today's sizes and counts as the resting and the least ones.
std::string starter_config(const std::string& snowflake_table,
                           const std::vector<WarehouseReading>& warehouses,
                           const std::vector<connectors::FoundRunner>& runners);

}  // namespace breakeven

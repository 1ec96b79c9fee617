#pragma once

#include <string>

#include "config/config.hpp"

namespace breakeven::config {

// What the official Snowflake tools know of a connection; of their default one if `name` is empty.
// It may lack a key or a token, because those tools can also sign in by password or browser.
Outcome<SnowflakeAccount, ConfigError> read_official_connection(const std::string& name);

// The connection that those tools use when none is named.
std::string default_connection_name();

}  // namespace breakeven::config

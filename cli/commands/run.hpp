#pragma once

#include <string>

#include "config/config.hpp"

namespace breakeven::cli {

// A config that a daemon can start from, keys and tokens included. Throws UsageError.
Config load_config_to_run(const std::string& file);

}  // namespace breakeven::cli

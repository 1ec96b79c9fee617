#pragma once

#include <string>

#include "core/accounts.hpp"
#include "core/outcome.hpp"

namespace breakeven::connectors {

// The text of a file of up to 1 MiB, with no byte order mark.
Outcome<std::string> read_small_file(const std::string& path);

// Without the white space that editors leave round it.
Outcome<Secret> read_secret(const SecretSource& source);

}  // namespace breakeven::connectors

#pragma once

#include <string>

namespace breakeven {

// `host` is a name or an address, with no port and no brackets.
bool is_loopback(const std::string& host);

}  // namespace breakeven

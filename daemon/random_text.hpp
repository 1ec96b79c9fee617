#pragma once

#include <cstddef>
#include <string>

namespace breakeven {

// Two digits for each byte, fit for a secret.
std::string random_hex(std::size_t bytes);

}  // namespace breakeven

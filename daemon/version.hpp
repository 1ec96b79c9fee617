#pragma once

#include <string_view>

namespace breakeven {

std::string_view version();

}  // namespace breakeven

#pragma once

#include <array>
#include <string_view>

#include "core/status.hpp"

namespace breakeven {

inline std::string_view name_of(Health health) {
  constexpr std::array names{"ok", "unmanaged", "starting", "stale", "failing"};
  return names.at(static_cast<std::size_t>(health));
}

}  // namespace breakeven

#pragma once

#include "simulation/harness.hpp"

namespace breakeven {

template <class Kind>
bool is_a(const Command& command) {
  return std::holds_alternative<Kind>(command.action);
}

}  // namespace breakeven

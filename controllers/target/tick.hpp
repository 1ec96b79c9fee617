#pragma once

#include <optional>

#include "controllers/target/gate.hpp"
#include "core/settings.hpp"

namespace breakeven {

// The time of one step of the engine, its settings, and its way out.
struct Tick {
  Now now;
  Gate& gate;
  const Settings& settings;
  const std::optional<Override>& freeze;  // Of every target.
};

}  // namespace breakeven

#pragma once

#include <optional>

#include "core/billing.hpp"

namespace breakeven {

// What a run at one size costs, and what its waiting is worth.
struct Quote {
  Size size = Size::xsmall;
  Duration runtime{};
  Credits credits;
  Credits waiting;

  [[nodiscard]] Credits total() const { return credits + waiting; }
};

struct Prices {
  CreditsPerHour per_node{1};
  CreditsPerHour hour_value;
  int running_nodes = 0;  // Already up, so they start no new minimum.

  [[nodiscard]] Quote quote(Size size, Duration runtime) const;
};

// The run time at `to` of work that takes `runtime` at `from`. With no `speedup` for each size,
// each step gains the share `scaling` of what is usual for the run time there.
Duration scaled_runtime(Duration runtime, Size from, Size to, std::optional<double> speedup = {},
                        double scaling = 1);

}  // namespace breakeven

#pragma once

#include <optional>
#include <vector>

#include "core/billing.hpp"

namespace breakeven {

// Typical work runs this much faster for each step up in size.
inline constexpr double typical_speedup = 1.6;

// The hour_value at which typical work stays at the resting size.
constexpr CreditsPerHour default_hour_value(Size resting, CreditsPerHour per_node) {
  return per_node * (nodes_of(resting) / 2.0);
}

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

// The run time at `to` of work that takes `runtime` at `from`.
Duration scaled_runtime(Duration runtime, Size from, Size to, double speedup = typical_speedup);

// The shortest run time at `from` for which moving up to `to` pays, if any does.
std::optional<Duration> break_even_runtime(const Prices& prices, Size from, Size to,
                                           double speedup);

}  // namespace breakeven

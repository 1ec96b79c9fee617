#pragma once

#include <algorithm>
#include <optional>

#include "core/settings.hpp"

// What the reports judge a change by.

namespace breakeven::analysis {

// History shows a statement at one size only, so reports also give work that does not scale and
// work that doubles.
inline constexpr Range<double> speedup_range{1, 2};

// None where an hour_value alone decides.
inline std::optional<Real> max_slowdown_of(const WarehouseSettings& settings) {
  if (settings.hour_value) return settings.guardrails.max_slowdown;
  return settings.guardrails.max_slowdown.value_or(default_max_slowdown);
}

inline Duration allowed_delay(Duration usual, Real max_slowdown,
                              Duration least = least_statement_allowance) {
  return std::max(from_seconds(to_seconds(usual) * max_slowdown.value()), least);
}

}  // namespace breakeven::analysis

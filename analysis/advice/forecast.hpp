#pragma once

#include <optional>

#include "analysis/advice/subject.hpp"

namespace breakeven::analysis {

inline constexpr double days_in_quarter = 91;
inline constexpr double quota_headroom = 1.1;

Credits daily_spend(const Subjects& subjects);

// None for under a day of history. `subjects` must not be empty.
std::optional<Forecast> forecast_of(const Subjects& subjects);

}  // namespace breakeven::analysis

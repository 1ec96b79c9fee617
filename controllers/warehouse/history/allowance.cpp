#include "controllers/warehouse/history/allowance.hpp"

#include <algorithm>

namespace breakeven::warehouse {
namespace {

// What a warehouse may borrow to find out what a suspension costs it: a few resumes.
constexpr double first_loan = 10;

}  // namespace

double Allowance::Balance::spare() const {
  const double left = aim * allowed + first_loan - added;
  // A surplus from last week must not be spent all in this one.
  return left < 0 ? 10 * left : std::min(left, first_loan + allowed / std::max(days, 1.0));
}

Allowance::Day& Allowance::day_of(WallTime time) {
  const WallTime start = std::chrono::floor<std::chrono::days>(time);
  if (days_.empty() || start > days_.back().start) {
    std::erase_if(days_, [&](const Day& day) { return start - day.start >= std::chrono::days{7}; });
    days_.push_back({start});
  }
  return days_.back();
}

Allowance::Balance Allowance::balance(double cold_factor) const {
  Balance all{.days = static_cast<double>(days_.size())};
  double latency = 0;
  double permitted = 0;
  for (const Day& day : days_) {
    all.statements += day.statements.value();
    all.by_size += day.by_size.value();
    all.added += day.waited.value() + day.by_size.value() +
                 day.cold.value() * (1 - 1 / cold_factor) +
                 day.shared.value() * (1 - 1 / (cold_factor * cold_factor));
    latency += day.latency.value();
    permitted += day.permitted.value();
  }
  all.usual = std::max(0.0, latency - all.added);
  all.allowed = std::max(all.statements, latency > 0 ? permitted * all.usual / latency : 0);
  return all;
}

}  // namespace breakeven::warehouse

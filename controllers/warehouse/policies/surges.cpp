#include "controllers/warehouse/policies/surges.hpp"

namespace breakeven::warehouse {
namespace {

constexpr Duration surge_lead = 45s;
constexpr Duration surge_tolerance = 3min;
constexpr std::size_t most_surges = 48;

}  // namespace

void Surges::saw(WallTime began, Size size) {
  for (Surge& surge : list) {
    const Duration apart = std::chrono::abs(began - surge.due);
    if (std::min<Duration>(apart % 24h, 24h - apart % 24h) > surge_tolerance) continue;
    const bool another_day = apart > 12h || surge.misses > 0;
    surge = {std::max(began, surge.due - surge_tolerance),
             another_day ? size : std::max(size, surge.size),
             surge.days_seen + (another_day ? 1 : 0)};
    return;
  }
  if (list.size() == most_surges) list.erase(std::ranges::min_element(list, {}, &Surge::days_seen));
  list.push_back({began, size});
}

std::optional<Surge> Surges::take_due(WallTime now) {
  std::optional<Surge> largest;
  for (Surge& surge : list) {
    const auto days = std::chrono::floor<std::chrono::days>(now + surge_lead - surge.due);
    if (days.count() < 1) continue;
    surge.due += days;
    surge.misses += static_cast<int>(days.count());
    const bool expected =
        surge.days_seen > 1 && surge.misses <= 3 && now < surge.due + surge_tolerance;
    if (expected && (!largest || surge.size > largest->size)) largest = surge;
  }
  std::erase_if(list, [](const Surge& surge) { return surge.misses > 3; });
  return largest;
}

}  // namespace breakeven::warehouse

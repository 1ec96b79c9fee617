#include "controllers/runner/policies/forecast.hpp"

#include <algorithm>
#include <array>

namespace breakeven::runner {
namespace {

using std::chrono::minutes;

constexpr std::array<minutes, 12> periods{15min, 20min, 30min, 1h,  2h,  3h,
                                          4h,    6h,    8h,    12h, 24h, 168h};

}  // namespace

std::optional<int> level_before(const DemandHistory& history, Minute minute) {
  std::optional<int> least;
  history.replay(minute - 3min, minute, [&](Minute /*minute*/, int demand, bool /*foreseen*/) {
    least = std::min(demand, least.value_or(demand));
  });
  return least;
}

std::optional<int> rise_after(const DemandHistory& history, Minute minute, minutes lead) {
  const auto level = level_before(history, minute);
  if (!level) return {};
  int peak = *level;
  history.replay(
      minute, minute + lead + 1min,
      [&](Minute /*minute*/, int demand, bool /*foreseen*/) { peak = std::max(peak, demand); });
  return peak - *level;
}

RecurringRise recurring_rise(const DemandHistory& history, Minute now, const Headroom& noise,
                             const RunnerSettings& settings) {
  const minutes lead = lead_of(settings);
  const double notable = std::max(settings.tasks_per_instance / 2.0, 12 * noise.typical_rise);
  RecurringRise largest;
  for (const minutes period : periods) {
    auto rise = period > lead ? rise_after(history, now - period, lead) : std::nullopt;
    bool repeated = false;
    for (int back = 2; back <= 3 && rise > notable; ++back) {
      const auto before = rise_after(history, now - back * period, lead);
      repeated |= before > notable;
      if (before && period < 24h) rise = std::min(rise, before);
    }
    // Where work never stops, an instance that was started in vain is hard to get rid of.
    const double least = std::max(notable, repeated ? 0 : 4 * noise.low);
    if (rise > least && rise > largest.tasks) largest = {*rise, period};
  }
  return largest;
}

}  // namespace breakeven::runner

#pragma once

#include "controllers/runner/policies/demand_history.hpp"
#include "core/settings.hpp"

namespace breakeven::runner {

// Spare slots for demand that nothing forecasts. An instance is worth having while the tasks that
// it would have kept from waiting, in past surprises, times hour_value, exceed its cost.
struct Headroom {
  double usual = 0;         // The recent average of demand, without foreseen peaks.
  double low = 0;           // Demand has lately been below this a fifth of the time.
  double typical_rise = 0;  // Over one start delay.
  int minutes_known = 0;
  // Slots beyond the expected demand. Adding an instance takes more evidence than keeping one,
  // since its start is paid for and it cannot leave until it is idle.
  double spare_to_add = 0;
  double spare_to_keep = 0;

  // The demand to expect one start delay from now: present demand, drawn back towards the usual.
  [[nodiscard]] double expected(double demand) const;
  // With this much work that never stops, no instance falls idle, so one that is added will stay.
  [[nodiscard]] bool crowded(int ready) const { return low > 3 * (ready + 2); }
};

inline std::chrono::minutes lead_of(const RunnerSettings& settings) {
  return std::chrono::ceil<std::chrono::minutes>(settings.start_delay);
}

Headroom weigh_headroom(const DemandHistory& history, Minute now, const RunnerSettings& settings);

}  // namespace breakeven::runner

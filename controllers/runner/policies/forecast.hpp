#pragma once

#include "controllers/runner/policies/demand_history.hpp"
#include "controllers/runner/policies/headroom.hpp"

namespace breakeven::runner {

// The demand from which a rise at `minute` is measured: the least of the last few minutes.
std::optional<int> level_before(const DemandHistory& history, Minute minute);
// How far demand rose above that level within `lead` of `minute`.
std::optional<int> rise_after(const DemandHistory& history, Minute minute,
                              std::chrono::minutes lead);

struct RecurringRise {
  int tasks = 0;
  Duration period{};
};

// The largest rise within a start delay that came a day or a week ago, or each of the last three
// times at a shorter period, and that stands out from the noise. One that history has had no time
// to repeat counts too: instances started in vain cost far less than a missed peak.
RecurringRise recurring_rise(const DemandHistory& history, Minute now, const Headroom& noise,
                             const RunnerSettings& settings);

}  // namespace breakeven::runner

#include "controllers/runner/policies/configured.hpp"

#include <algorithm>

#include "controllers/runner/abilities.hpp"
#include "core/reasons/runner.hpp"

namespace breakeven::runner {

Proposal<int> minimum_count(const Load& load, const RunnerSettings& settings) {
  // With no instance left, only a queue or an execution could show that one is needed again.
  const bool can_wake = settings.address->queue || knows_agent(settings);
  const int count = std::max(settings.count.min, can_wake ? 0 : 1);
  return {count,
          {&reason::count_at_minimum,
           {{"busy", load.busy}, {"queued", load.queued}, {"count", count}}}};
}

std::optional<Proposal<int>> scheduled_count(WallTime now, const RunnerSettings& settings) {
  int count = 0;
  const WallTime ready = now + settings.start_delay;
  for (const Schedule& schedule : settings.schedules) {
    for (WallTime time = now; time <= ready; time = schedule.next_edge(time)) {
      if (schedule.active_at(time)) count = std::max(count, schedule.count.value_or(0));
    }
  }
  if (count == 0) return {};
  return Proposal<int>{count, {&reason::count_scheduled, {{"count", count}}}};
}

}  // namespace breakeven::runner

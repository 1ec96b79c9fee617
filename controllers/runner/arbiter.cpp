#include "controllers/runner/arbiter.hpp"

#include "core/reasons/runner.hpp"

namespace breakeven::runner {

Proposal need_of(const Claims& claims) {
  const Proposal* most = &claims.minimum;
  for (const Proposal& floor : claims.floors) {
    if (floor.count > most->count) most = &floor;
  }
  if (most->count <= claims.maximum) return *most;
  return {claims.maximum,
          {&reason::count_at_maximum, {{"needed", most->count}, {"count", claims.maximum}}}};
}

Proposal arbitrate(const Claims& claims) {
  if (claims.pinned) return *claims.pinned;
  if (claims.hands_off) return *claims.hands_off;
  Proposal need = need_of(claims);
  if (claims.raised && claims.raised->count > need.count) return *claims.raised;
  return need;
}

std::optional<Proposal> scheduled_count(WallTime now, const RunnerSettings& settings) {
  int count = 0;
  const WallTime ready = now + settings.start_delay;
  for (const Schedule& schedule : settings.schedules) {
    for (WallTime time = now; time <= ready; time = schedule.next_edge(time)) {
      if (schedule.active_at(time)) count = std::max(count, schedule.count.value_or(0));
    }
  }
  if (count == 0) return {};
  return Proposal{count, {&reason::count_scheduled, {{"count", count}}}};
}

}  // namespace breakeven::runner

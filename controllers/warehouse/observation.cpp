#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

std::optional<Observation> observation_of(const WarehouseReading& reading, Now now) {
  if (reading.state == WarehouseState::unknown || !reading.size) return std::nullopt;
  Observation seen{.at = now, .state = reading.state, .size = *reading.size};
  if (reading.resumed_on && *reading.resumed_on > WallTime{}) {
    seen.resumed_on = reading.resumed_on;
    seen.resumed = now.steady_at(std::min(*reading.resumed_on, now.wall));
  }
  if (!seen.up()) return seen;
  seen.clusters = std::clamp(reading.started_clusters.value_or(1), 1, cluster_cap(Size::xsmall));
  seen.quiescing = reading.quiescing;
  // In other states, `running` also counts statements that merely name the warehouse.
  if (reading.state == WarehouseState::started || reading.state == WarehouseState::resizing) {
    if (reading.running.value_or(-1) < 0 || reading.queued.value_or(-1) < 0) return std::nullopt;
    constexpr int beyond_belief = 1'000'000;
    seen.running = std::min(*reading.running, beyond_belief);
    seen.queued = std::min(*reading.queued, beyond_belief);
  }
  return seen;
}

}  // namespace breakeven::warehouse

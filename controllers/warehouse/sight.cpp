#include "controllers/warehouse/sight.hpp"

namespace breakeven::warehouse {

std::optional<Sight> sight_of(const WarehouseReading& reading, Now now) {
  if (reading.state == WarehouseState::unknown || !reading.size) return std::nullopt;
  Sight sight{.at = now, .state = reading.state, .size = *reading.size};
  if (reading.resumed_on && *reading.resumed_on > WallTime{}) {
    sight.resumed_on = reading.resumed_on;
    sight.resumed = now.steady_at(std::min(*reading.resumed_on, now.wall));
  }
  if (!sight.up()) return sight;
  sight.clusters = std::clamp(reading.started_clusters.value_or(1), 1, cluster_cap(Size::xsmall));
  sight.quiescing = reading.quiescing;
  // In other states, `running` also counts statements that merely name the warehouse.
  if (reading.state == WarehouseState::started || reading.state == WarehouseState::resizing) {
    if (reading.running.value_or(-1) < 0 || reading.queued.value_or(-1) < 0) return std::nullopt;
    constexpr int beyond_belief = 1'000'000;
    sight.running = std::min(*reading.running, beyond_belief);
    sight.queued = std::min(*reading.queued, beyond_belief);
  }
  return sight;
}

}  // namespace breakeven::warehouse

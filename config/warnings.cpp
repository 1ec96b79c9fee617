#include "config/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace breakeven::config {
namespace {

bool can_add_capacity(const WarehouseSettings& warehouse) {
  return (warehouse.sizes && warehouse.sizes->max > warehouse.size) ||
         (warehouse.clusters && warehouse.clusters->max > warehouse.clusters->min);
}

}  // namespace

std::vector<std::string> warnings_about(const WarehouseSettings& warehouse) {
  bool limits_queue = warehouse.guardrails.max_queue.has_value();
  std::optional<Duration> min_idle = warehouse.guardrails.min_idle;
  for (const Schedule& schedule : warehouse.schedules) {
    limits_queue = limits_queue || schedule.guardrails.max_queue;
    min_idle = std::max(min_idle, schedule.guardrails.min_idle);
  }

  std::vector<std::string> warnings;
  if (limits_queue && !can_add_capacity(warehouse)) {
    warnings.emplace_back(
        "`max_queue` can only alert, since the daemon may add no capacity; set `max_size` above "
        "`size`, or `max_clusters` above `min_clusters`");
  }
  // An AUTO_SUSPEND of 0 is never.
  if (warehouse.auto_suspend > 0s && min_idle > warehouse.auto_suspend) {
    warnings.push_back(fmt::format(
        "`min_idle` is {}, but Snowflake suspends it after the `auto_suspend` of {}; raise "
        "`auto_suspend` or lower `min_idle`",
        format_duration(*min_idle), format_duration(*warehouse.auto_suspend)));
  }
  if (!warehouse.history) {
    warnings.push_back(fmt::format(
        "with `history = false` the daemon cannot measure its work{}; remove that line",
        warehouse.hour_value ? ""
                             : ", so to keep the promise it resizes only for leased jobs, and "
                               "suspends only after them"));
  }
  return warnings;
}

}  // namespace breakeven::config

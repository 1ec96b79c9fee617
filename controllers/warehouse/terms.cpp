#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {
namespace {

Scheduled scheduled_at(const std::vector<Schedule>& schedules, WallTime now) {
  Scheduled all;
  for (const Schedule& schedule : schedules) {
    all.next_edge = std::min(all.next_edge, schedule.next_edge(now));
    if (!schedule.active_at(now)) continue;
    all.size = std::max(all.size, schedule.size);
    all.min_clusters = std::max(all.min_clusters, schedule.min_clusters);
    all.max_clusters = std::max(all.max_clusters, schedule.max_clusters);
  }
  return all;
}

const char* why_never_suspended(const WarehouseSettings& settings,
                                const WarehouseReading& reading) {
  if (!reading.auto_resume) return "AUTO_RESUME is off";
  if (settings.idle == false) return "the config says idle = false";
  if (!settings.idle && reading.auto_suspend == 0s)
    return "it has no AUTO_SUSPEND, and the config does not say idle = true";
  return nullptr;
}

}  // namespace

Terms terms_of(const WarehouseSettings& settings, const Rates& rates,
               const WarehouseReading& reading, Size unmanaged_size, WallTime now) {
  Terms terms{.rest = unmanaged_size,
              .clusters = reading.clusters ? settings.clusters : std::nullopt,
              .scheduled = scheduled_at(settings.schedules, now),
              .auto_resume = reading.auto_resume,
              .never_suspended = why_never_suspended(settings, reading),
              .lease_concurrency = settings.lease_concurrency,
              .expected_concurrency = settings.expected_concurrency};
  const SizeRange offered = sizes_of(reading.hardware);
  if (const auto& sizes = settings.sizes;
      sizes && sizes->max >= offered.min && sizes->min <= offered.max) {
    terms.sizes = {offered.clamp(sizes->min), offered.clamp(sizes->max)};
    terms.rest = terms.sizes->clamp(*settings.size);
  }
  const CreditsPerHour per_node = rates.per_node(reading.hardware);
  terms.prices = {per_node, settings.hour_value.value_or(default_hour_value(terms.rest, per_node))};
  return terms;
}

}  // namespace breakeven::warehouse

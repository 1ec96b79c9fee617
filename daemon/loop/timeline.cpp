#include "daemon/loop/timeline.hpp"

#include <algorithm>

namespace breakeven {
namespace {

// Snowflake's default MAX_CONCURRENCY_LEVEL.
constexpr int statements_per_cluster = 8;

std::uint16_t packed(std::optional<int> value, int factor = 1) {
  if (!value) return 0;
  return static_cast<std::uint16_t>(
      std::clamp<std::int64_t>(std::int64_t{*value} * factor, 0, 65'534) + 1);
}

std::optional<int> unpacked(std::uint16_t value) {
  return value == 0 ? std::nullopt : std::optional(value - 1);
}

std::optional<int> clusters_in_use(const WarehouseReading& reading) {
  if (reading.state == WarehouseState::suspended) return 0;
  if (reading.state == WarehouseState::unknown) return std::nullopt;
  // Standard Edition does not show the count.
  return reading.clusters ? reading.started_clusters : 1;
}

}  // namespace

Timelines::Ring::Ring(Duration step, Duration span)
    : step_(step), steps_(static_cast<std::size_t>(span / step)) {}

std::size_t Timelines::Ring::place_of(std::int64_t step) const {
  return static_cast<std::size_t>(step) % steps_.size();
}

void Timelines::Ring::add(WallTime now, Peaks peaks) {
  const std::int64_t step = now.time_since_epoch() / step_;
  // Either way, since the wall clock can be set back.
  const std::int64_t moved = std::min<std::int64_t>(std::abs(step - last_), std::ssize(steps_));
  for (std::int64_t back = 0; back < moved; ++back) {
    steps_[place_of(std::max(step, last_) - back)] = {};
  }
  last_ = step;
  Peaks& held = steps_[place_of(step)];
  for (const auto field :
       {&Peaks::running, &Peaks::queued, &Peaks::capacity, &Peaks::count, &Peaks::size}) {
    held.*field = std::max(held.*field, peaks.*field);
  }
}

LoadSeries Timelines::Ring::read(WallTime from) const {
  LoadSeries timeline{.step = step_};
  const std::int64_t first =
      std::max<std::int64_t>(from.time_since_epoch() / step_, last_ - std::ssize(steps_) + 1);
  for (std::int64_t step = first; step <= last_; ++step) {
    const Peaks& peaks = steps_[place_of(step)];
    if (peaks.running == 0 && peaks.queued == 0 && peaks.count == 0) continue;
    timeline.points.push_back(
        {WallTime(step * step_), unpacked(peaks.running), unpacked(peaks.queued),
         unpacked(peaks.capacity), unpacked(peaks.count),
         peaks.size == 0 ? std::nullopt : std::optional(size_at(peaks.size - 1))});
  }
  return timeline;
}

Timelines::Peaks Timelines::peaks_of(const TargetStatus& target) {
  if (target.health == Health::stale) return {};
  if (const auto* runner = std::get_if<RunnerStatus>(&target.detail)) {
    return {packed(runner->busy), packed(runner->queued),
            packed(runner->ready, runner->tasks_per_instance), packed(runner->ready)};
  }
  const auto& reading = std::get<WarehouseStatus>(target.detail).observed;
  if (!reading) return {};
  const auto clusters = clusters_in_use(*reading);
  return {packed(reading->running), packed(reading->queued),
          packed(clusters, statements_per_cluster), packed(clusters),
          packed(reading->size ? std::optional(index_of(*reading->size)) : std::nullopt)};
}

void Timelines::sample(WallTime now, const std::vector<TargetStatus>& targets) {
  std::map<std::string, Rings> kept;
  for (const TargetStatus& target : targets) {
    kept.insert(targets_.extract(target.name));
    Rings& rings = kept[target.name];
    const Peaks peaks = peaks_of(target);
    rings.hour.add(now, peaks);
    rings.day.add(now, peaks);
  }
  targets_ = std::move(kept);
}

LoadSeries Timelines::read(const std::string& target, WallTime now, Duration span) const {
  static const Rings empty;
  const auto found = targets_.find(target);
  const Rings& rings = found == targets_.end() ? empty : found->second;
  return (span <= 1h ? rings.hour : rings.day).read(now - span);
}

}  // namespace breakeven

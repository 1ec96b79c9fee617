#include "core/schedule.hpp"

#include <algorithm>

namespace breakeven {
namespace {

struct LocalTime {
  std::size_t weekday;  // Monday is 0.
  Duration of_day;
};

LocalTime local_time(const TimeZone& zone, WallTime time) {
  const WallTime shifted = time + zone.offset_at(time);
  const auto day = std::chrono::floor<std::chrono::days>(shifted);
  return {std::chrono::weekday(day).iso_encoding() - 1, shifted - day};
}

auto next_shift(const TimeZone& zone, WallTime time) {
  return std::ranges::upper_bound(zone.shifts, time, {}, &TimeZone::Shift::from);
}

}  // namespace

std::chrono::seconds TimeZone::offset_at(WallTime time) const {
  if (shifts.empty()) return 0s;
  const auto next = next_shift(*this, time);
  return next == shifts.begin() ? next->offset : std::prev(next)->offset;
}

bool Schedule::active_at(WallTime time) const {
  const auto [weekday, of_day] = local_time(*zone, time);
  if (from < to) return days[weekday] && of_day >= from && of_day < to;
  return (days[weekday] && of_day >= from) || (days[(weekday + 6) % 7] && of_day < to);
}

WallTime Schedule::next_edge(WallTime time) const {
  const Duration of_day = local_time(*zone, time).of_day;
  const auto until = [&](Duration edge) {
    return edge > of_day ? edge - of_day : edge + 24h - of_day;
  };
  const WallTime edge = time + std::min(until(from), until(to));
  const auto shift = next_shift(*zone, time);
  return shift == zone->shifts.end() ? edge : std::min(edge, shift->from);
}

}  // namespace breakeven

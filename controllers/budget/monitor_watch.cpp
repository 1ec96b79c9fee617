#include "controllers/budget/monitor_watch.hpp"

#include <utility>

#include "controllers/budget/period.hpp"
#include "core/reasons/budget.hpp"

namespace breakeven::budget {
namespace {

constexpr Duration notice_period = 48h;
// Over less than this, one nightly load would pass for the pace.
constexpr Duration shortest_trend = 12h;

}  // namespace

std::optional<Why> MonitorWatch::observe(WallTime now, const MonitorReading& monitor,
                                         const std::string& warehouses) {
  if (!monitor.quota || !monitor.used || !monitor.suspend_percent) return {};
  const Credits limit = *monitor.quota * (*monitor.suspend_percent / 100.0);
  const Sample latest{now, *monitor.used};
  const auto period = monitor_period_at(monitor, now);
  // A monitor's count may lag its reset.
  if (period && now < period->start + 30min) return {};
  const bool was_reset = newer_.at == WallTime{} || latest.used < newer_.used / 2 ||
                         (period && newer_.at < period->start);
  if (was_reset) older_ = newer_ = latest;
  if (was_reset || limit.micros() > limit_.micros()) warnings_ = 0;
  limit_ = limit;
  if (now >= newer_.at + 24h) older_ = std::exchange(newer_, latest);

  const auto left = time_left(latest);
  const bool coming = left && (!period || now + *left < period->end);
  const int level = latest.used >= limit * 0.95 ? 2 : latest.used >= limit * 0.8 || coming ? 1 : 0;
  if (level <= warnings_) return {};
  warnings_ = level;
  Why why{coming ? &reason::monitor_will_suspend : &reason::monitor_near_limit,
          {{"monitor", monitor.name},
           {"used", latest.used},
           {"limit", limit},
           {"warehouses", warehouses}}};
  if (coming) why.facts.push_back({"left", *left});
  return why;
}

// None unless the limit is within the notice period.
std::optional<Duration> MonitorWatch::time_left(Sample latest) const {
  const Duration span = latest.at - older_.at;
  if (span < shortest_trend || latest.used <= older_.used || latest.used >= limit_) return {};
  const double seconds = (limit_ - latest.used) / (latest.used - older_.used) * to_seconds(span);
  return seconds < to_seconds(notice_period) ? std::optional(from_seconds(seconds)) : std::nullopt;
}

}  // namespace breakeven::budget

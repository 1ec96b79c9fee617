#include "controllers/budget/period.hpp"

#include "core/text.hpp"

namespace breakeven::budget {
namespace {

namespace calendar = std::chrono;

constexpr calendar::sys_days a_monday{calendar::year{2001} / 1 / 1};

Span days_from(calendar::sys_days anchor, int length, WallTime time) {
  const calendar::days step{length};
  const calendar::sys_days today = calendar::floor<calendar::days>(time);
  const calendar::sys_days start = today - ((today - anchor) % step + step) % step;
  return {start, start + step};
}

Span months_from(calendar::year_month_day anchor, int length, WallTime time) {
  const auto boundary = [&](int periods) -> WallTime {
    const auto month = anchor.year() / anchor.month() + calendar::months{periods * length};
    return calendar::sys_days{month / std::min(anchor.day(), (month / calendar::last).day())};
  };
  const calendar::year_month_day today{calendar::floor<calendar::days>(time)};
  const auto elapsed = today.year() / today.month() - anchor.year() / anchor.month();
  int periods = static_cast<int>(elapsed.count()) / length;
  if (boundary(periods) > time) --periods;
  return {boundary(periods), boundary(periods + 1)};
}

}  // namespace

Span period_at(Period period, WallTime time) {
  switch (period) {
    case Period::daily:
      return days_from(a_monday, 1, time);
    case Period::weekly:
      return days_from(a_monday, 7, time);
    case Period::monthly:
      return months_from(a_monday, 1, time);
    case Period::quarterly:
      return months_from(a_monday, 3, time);
    case Period::yearly:
      break;
  }
  return months_from(a_monday, 12, time);
}

std::optional<Span> monitor_period_at(const MonitorReading& monitor, WallTime time) {
  const auto anchor = calendar::floor<calendar::days>(monitor.start_time.value_or(a_monday));
  const std::string frequency = to_upper(monitor.frequency);
  if (frequency == "DAILY") return days_from(anchor, 1, time);
  if (frequency == "WEEKLY") return days_from(anchor, 7, time);
  if (frequency == "MONTHLY") return months_from(anchor, 1, time);
  if (frequency == "YEARLY") return months_from(anchor, 12, time);
  return {};
}

}  // namespace breakeven::budget

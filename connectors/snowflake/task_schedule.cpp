#include "connectors/snowflake/task_schedule.hpp"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <bitset>
#include <span>

#include "connectors/common/values.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

struct CronField {
  int least;
  int most;
  std::string_view names;  // For the values from `least` on.
  bool takes_last = false;
};

constexpr CronField cron_minutes{0, 59};
constexpr CronField cron_hours{0, 23};
constexpr CronField cron_days{1, 31, "", true};
constexpr CronField cron_months{1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"};
constexpr CronField cron_weekdays{0, 7, "SUN MON TUE WED THU FRI SAT", true};

struct CronValues {
  std::bitset<60> plain;
  std::bitset<60> last;  // "5L" is the month's last Friday. A bare "L" is bit 59.
  bool restricted = false;
};
constexpr int bare_last = 59;

std::optional<int> cron_value(std::string_view text, const CronField& field) {
  const std::size_t named = text.size() == 3 ? field.names.find(text) : text.npos;
  const std::optional<int> value =
      named != text.npos ? field.least + static_cast<int>(named / 4) : as_count(read_number(text));
  return value >= field.least && value <= field.most ? value : std::nullopt;
}

// One of "*", "5", "1-5" and "5L"; the first three may end in a step such as "/15".
bool add_cron_item(std::string_view item, const CronField& field, CronValues& values) {
  if (field.takes_last && item.ends_with('L')) {
    item.remove_suffix(1);
    const std::optional<int> value = item.empty() ? bare_last : cron_value(item, field);
    if (value) values.last.set(*value);
    return value.has_value();
  }
  const std::size_t slash = item.find('/');
  const std::string_view range = item.substr(0, slash);
  const std::size_t dash = range.find('-');
  const auto step = slash == item.npos ? 1 : as_count(read_number(item.substr(slash + 1)));
  const auto from = range == "*" ? field.least : cron_value(range.substr(0, dash), field);
  std::optional<int> to = range == "*" || slash != item.npos ? field.most : from;
  if (dash != range.npos) to = cron_value(range.substr(dash + 1), field);
  if (!from || !to || *from > *to || !step || *step == 0) return false;
  for (int value = *from; value <= *to; value += *step) values.plain.set(value);
  return true;
}

std::optional<CronValues> read_cron_field(std::string_view text, const CronField& field) {
  CronValues values{.restricted = !text.starts_with('*')};
  const std::string upper = to_upper(text);
  for (const std::string_view item : split(upper, ",")) {
    if (!add_cron_item(item, field, values)) return std::nullopt;
  }
  if (values.plain.none() && values.last.none()) return std::nullopt;
  return values;
}

struct Cron {
  CronValues minutes, hours, days, months, weekdays;
  cctz::time_zone zone;

  [[nodiscard]] bool runs_on(cctz::civil_day day) const {
    const int weekday = (static_cast<int>(cctz::get_weekday(day)) + 1) % 7;
    const auto has_weekday = [&](const auto& set) {
      return set[weekday] || (weekday == 0 && set[7]);
    };
    const bool by_date = days.plain[day.day()] || (days.last[bare_last] && (day + 1).day() == 1);
    const bool by_weekday = has_weekday(weekdays.plain) ||
                            (weekdays.last[bare_last] && weekday == 6) ||
                            (has_weekday(weekdays.last) && (day + 7).month() != day.month());
    const bool either = days.restricted && weekdays.restricted;
    return months.plain[day.month()] && (either ? by_date || by_weekday : by_date && by_weekday);
  }

  // As in Snowflake, a time that a clock change skips does not run, and a repeated one runs twice.
  [[nodiscard]] std::optional<WallTime> next_after(WallTime now) const {
    const cctz::civil_hour first = cctz::civil_hour(cctz::convert(now, zone)) - 1;
    std::optional<WallTime> repeat;
    for (cctz::civil_hour hour = first; hour - first < 367 * 24; ++hour) {
      if (!hours.plain[hour.hour()] || !runs_on(cctz::civil_day(hour))) continue;
      for (int minute = 0; minute < 60; ++minute) {
        if (!minutes.plain[minute]) continue;
        const auto time = zone.lookup(cctz::civil_minute(hour) + minute);
        if (time.kind == cctz::time_zone::civil_lookup::SKIPPED) continue;
        if (time.pre > now) return std::min<WallTime>(time.pre, repeat.value_or(time.pre));
        if (time.post > now && !repeat) repeat = time.post;
      }
    }
    return repeat;
  }
};

std::optional<Cron> read_cron(std::span<const std::string_view, 6> words) {
  const auto minutes = read_cron_field(words[0], cron_minutes);
  const auto hours = read_cron_field(words[1], cron_hours);
  const auto days = read_cron_field(words[2], cron_days);
  const auto months = read_cron_field(words[3], cron_months);
  const auto weekdays = read_cron_field(words[4], cron_weekdays);
  if (!minutes || !hours || !days || !months || !weekdays) return std::nullopt;
  // cctz would open any path that it is given.
  const std::string name(words[5]);
  if (name.starts_with('/') || name.find_first_of(".:") != name.npos) return std::nullopt;
  cctz::time_zone zone;
  if (!cctz::load_time_zone(name, &zone)) return std::nullopt;
  return Cron{*minutes, *hours, *days, *months, *weekdays, zone};
}

std::optional<Duration> read_interval(std::string_view count, std::string_view unit) {
  const auto span = parse_duration(std::string(count) + unit.front());
  return span > Duration::zero() ? span : std::nullopt;
}

}  // namespace

std::optional<WallTime> next_task_run(std::string_view schedule, std::optional<WallTime> resumed,
                                      WallTime now) {
  const std::vector<std::string_view> words = split(schedule, " \t\r\n");
  if (words.size() == 8 && to_upper(words[1]) == "CRON") {
    const std::optional<Cron> cron = read_cron(std::span(words).last<6>());
    return cron ? cron->next_after(now) : std::nullopt;
  }
  const auto interval = words.size() == 2 ? read_interval(words[0], words[1]) : std::nullopt;
  if (!interval || !resumed) return std::nullopt;
  return *resumed + *interval * (std::max(now - *resumed, Duration{}) / *interval + 1);
}

}  // namespace breakeven::connectors

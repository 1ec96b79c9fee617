#include "core/time.hpp"

#include <array>
#include <charconv>
#include <ctime>

#include "core/text.hpp"

namespace breakeven {
namespace {

struct TimeUnit {
  std::string_view suffix;
  Duration length;
};

// "ms" is last here but is matched whole, so "m" cannot shadow it.
constexpr std::array<TimeUnit, 5> time_units{
    {{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};

}  // namespace

std::optional<Duration> parse_duration(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  std::string_view rest = lower;
  double seconds = 0;
  std::size_t next_unit = 0;
  do {
    double count = 0;
    const auto [end, error] =
        std::from_chars(rest.data(), rest.data() + rest.size(), count, std::chars_format::fixed);
    if (error != std::errc{} || rest.front() == '-') return std::nullopt;
    rest = trim(rest.substr(static_cast<std::size_t>(end - rest.data())));
    const std::string_view suffix = rest.substr(0, rest.find_first_of("0123456789. "));
    while (next_unit < time_units.size() && time_units[next_unit].suffix != suffix) ++next_unit;
    if (next_unit == time_units.size()) return std::nullopt;
    seconds += count * to_seconds(time_units[next_unit++].length);
    rest = trim(rest.substr(suffix.size()));
  } while (!rest.empty());
  if (seconds <= to_seconds(std::chrono::years{10})) return from_seconds(seconds);
  return std::nullopt;
}

std::string format_duration(Duration span) {
  if (span == Duration::zero()) return "0s";
  std::string text = span < Duration::zero() ? "-" : "";
  span = std::chrono::abs(span);
  for (const TimeUnit& unit : time_units) {
    if (span < unit.length) continue;
    text += std::to_string(span / unit.length);
    text += unit.suffix;
    span %= unit.length;
  }
  return text;
}

std::string describe_duration(Duration span) {
  const double seconds = to_seconds(span);
  const Duration length = std::chrono::abs(span);
  if (length < 2min) return format_fixed(seconds, 0) + " s";
  if (length < 2h) return format_fixed(seconds / 60, 0) + " min";
  if (length < 48h) return format_fixed(seconds / 3600, 1) + " h";
  return format_fixed(seconds / 86400, 1) + " days";
}

std::string format_time(WallTime time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

}  // namespace breakeven

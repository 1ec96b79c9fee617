#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace breakeven {

using namespace std::chrono_literals;

using Duration = std::chrono::milliseconds;
using SteadyTime = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::sys_time<Duration>;

inline constexpr SteadyTime never = SteadyTime::max();
// Far enough back for any window to have passed, near enough that subtraction cannot overflow.
inline constexpr SteadyTime long_ago = SteadyTime{-std::chrono::years{100}};

// Steady time measures durations; wall time serves schedules and stored expiries.
struct Now {
  SteadyTime steady;
  WallTime wall;

  [[nodiscard]] SteadyTime steady_at(WallTime time) const { return steady + (time - wall); }
  [[nodiscard]] WallTime wall_at(SteadyTime time) const { return wall + (time - steady); }
  [[nodiscard]] Now operator+(Duration span) const { return {steady + span, wall + span}; }
};

constexpr double to_seconds(Duration span) { return std::chrono::duration<double>(span).count(); }

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

// Reads "90s", "5m", "2h30m", "1.5h" or "7d", in any case, up to ten years.
std::optional<Duration> parse_duration(std::string_view text);

// Exact, in the form that parse_duration reads: "2h30m".
std::string format_duration(Duration span);

// Rounded for a sentence: "41 min".
std::string describe_duration(Duration span);

// RFC 3339 in UTC, to the second.
std::string format_time(WallTime time);

}  // namespace breakeven

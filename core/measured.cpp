#include "core/measured.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace breakeven {

double usual_speedup(Duration runtime) {
  struct Point {
    double seconds;
    double speedup;
  };
  // Each is the middle of one of the measured classes of run time.
  constexpr std::array<Point, 6> points{
      {{0.25, 1.02}, {1, 1.38}, {3, 1.67}, {9, 1.78}, {30, 1.93}, {120, 2.0}}};
  const double seconds = to_seconds(runtime);
  const auto above = std::ranges::lower_bound(points, seconds, {}, &Point::seconds);
  if (above == points.begin()) return points.front().speedup;
  if (above == points.end()) return points.back().speedup;
  const Point below = *std::prev(above);
  return std::lerp(below.speedup, above->speedup,
                   std::log(seconds / below.seconds) / std::log(above->seconds / below.seconds));
}

}  // namespace breakeven

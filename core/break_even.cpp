#include "core/break_even.hpp"

#include <cmath>

#include "core/measured.hpp"

namespace breakeven {

Quote Prices::quote(Size size, Duration runtime) const {
  const int kept = std::min(running_nodes, nodes_of(size));
  const int added = nodes_of(size) - kept;
  const Duration node_time = kept * runtime + added * std::max(runtime, billing_minimum);
  return {size, runtime, per_node * node_time, hour_value * runtime};
}

Duration scaled_runtime(Duration runtime, Size from, Size to, std::optional<double> speedup,
                        double scaling) {
  int steps_up = index_of(to) - index_of(from);
  double seconds = to_seconds(runtime);
  if (speedup) return from_seconds(seconds * std::pow(*speedup, -steps_up));

  const auto step = [&] { return std::lerp(1.0, usual_speedup(from_seconds(seconds)), scaling); };
  for (; steps_up > 0; --steps_up) seconds /= step();
  for (; steps_up < 0; ++steps_up) {
    // The speed-up goes by the time at the smaller size, which is the unknown here. Each round
    // leaves at most a quarter of the error.
    const double at_larger = seconds;
    for (int round = 0; round < 5; ++round) seconds = at_larger * step();
  }
  return from_seconds(seconds);
}

}  // namespace breakeven

#include "core/break_even.hpp"

#include <cmath>

namespace breakeven {

Quote Prices::quote(Size size, Duration runtime) const {
  const int kept = std::min(running_nodes, nodes_of(size));
  const int added = nodes_of(size) - kept;
  const Duration node_time = kept * runtime + added * std::max(runtime, billing_minimum);
  return {size, runtime, per_node * node_time, hour_value * runtime};
}

Duration scaled_runtime(Duration runtime, Size from, Size to, double speedup) {
  return from_seconds(to_seconds(runtime) * std::pow(speedup, index_of(from) - index_of(to)));
}

std::optional<Duration> break_even_runtime(const Prices& prices, Size from, Size to,
                                           double speedup) {
  const auto pays = [&](Duration runtime) {
    return prices.quote(to, scaled_runtime(runtime, from, to, speedup)).total() <
           prices.quote(from, runtime).total();
  };
  // Minimums weigh less as a run grows, so once a move pays it goes on paying.
  Duration too_short = 0s;
  Duration enough = std::chrono::days{30};
  if (!pays(enough)) return std::nullopt;
  while (enough - too_short > 100ms) {
    const Duration middle = (too_short + enough) / 2;
    (pays(middle) ? enough : too_short) = middle;
  }
  return enough;
}

}  // namespace breakeven

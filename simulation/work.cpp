#include "simulation/work.hpp"

#include <algorithm>
#include <cmath>

#include "core/break_even.hpp"

namespace breakeven::sim {

int Work::sizes_short(Size at, int max_concurrency) const {
  int missing = index_of(fits_at) - index_of(at);
  for (int level = std::max(max_concurrency, 1); level <= 4; level *= 2) --missing;
  return std::max(missing, 0);
}

Duration Work::runtime_at(Size at, int max_concurrency) const {
  const int missing = sizes_short(at, max_concurrency);
  if (at == size && missing == 0) return runtime;
  const Duration scaled =
      scaled_runtime(runtime, std::min(size, scales_to), std::min(at, scales_to), speedup, scaling);
  return from_seconds(to_seconds(scaled) * std::pow(spill_slowdown, missing));
}

}  // namespace breakeven::sim

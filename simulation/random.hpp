#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>

#include "core/time.hpp"

namespace breakeven::sim {

// The standard distributions differ between libraries, and a seed must replay anywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}

  std::uint64_t seed() { return bits_(); }
  double unit() { return static_cast<double>(bits_() >> 11) * 0x1p-53; }
  bool chance(double probability) { return unit() < probability; }

  // Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(unit() * (high - low + 1)); }
  double between(double low, double high) { return low + unit() * (high - low); }
  Duration between(Duration low, Duration high) {
    return from_seconds(between(to_seconds(low), to_seconds(high)));
  }

  // The time to the next of events that come `mean` apart on average.
  Duration gap(Duration mean) { return from_seconds(-std::log1p(-unit()) * to_seconds(mean)); }

  // Log-normal: about two in three fall within a factor of e^spread of `median`.
  Duration around(Duration median, double spread) {
    const double radius = std::sqrt(-2 * std::log1p(-unit()));
    const double normal = radius * std::cos(2 * std::numbers::pi * unit());
    return from_seconds(to_seconds(median) * std::exp(spread * normal));
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace breakeven::sim

#include "simulation/waits.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace breakeven::sim {
namespace {

// Each doubling of the milliseconds is cut into 32 equal buckets.
constexpr int step_bits = 5;
constexpr std::uint64_t steps = 1U << step_bits;

std::size_t bucket_of(std::uint64_t millis) {
  if (millis < steps) return millis;
  const auto shift = static_cast<std::uint64_t>(std::bit_width(millis)) - step_bits - 1;
  return shift * steps + (millis >> shift);
}

Duration middle_of(std::size_t bucket) {
  if (bucket < 2 * steps) return Duration(bucket);
  const std::size_t shift = bucket / steps - 1;
  return Duration((2 * (steps + bucket % steps) + 1) << (shift - 1));
}

}  // namespace

void Waits::add(Duration wait) {
  ++buckets_[std::min(bucket_of(static_cast<std::uint64_t>(wait.count())), buckets_.size() - 1)];
  ++count_;
  total_ += wait;
  longest_ = std::max(longest_, wait);
}

Duration Waits::percentile(double fraction) const {
  std::int64_t left =
      std::max(1LL, std::llround(std::ceil(fraction * static_cast<double>(count_))));
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    left -= buckets_[bucket];
    if (left <= 0) return std::min(middle_of(bucket), longest_);
  }
  return longest_;
}

}  // namespace breakeven::sim

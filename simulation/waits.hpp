#pragma once

#include <array>
#include <cstdint>

#include "core/time.hpp"

namespace breakeven::sim {

// A summary of many durations in constant memory.
class Waits {
 public:
  void add(Duration wait);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] Duration total() const { return total_; }
  [[nodiscard]] Duration longest() const { return longest_; }
  [[nodiscard]] Duration mean() const { return count_ == 0 ? Duration{} : total_ / count_; }
  // Within 2%. `fraction` is 0.95 for the 95th percentile.
  [[nodiscard]] Duration percentile(double fraction) const;

 private:
  std::array<std::uint32_t, 1024> buckets_{};
  std::int64_t count_ = 0;
  Duration total_{};
  Duration longest_{};
};

}  // namespace breakeven::sim

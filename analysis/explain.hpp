#pragma once

#include <optional>
#include <vector>

#include "core/break_even.hpp"

namespace breakeven::analysis {

// One job on one warehouse, for `explain`.
struct JobQuestion {
  Size size = Size::xsmall;
  Duration runtime{};  // At `size`.
  double speedup = typical_speedup;
  SizeRange offered{Size::xsmall, Size::x6large};
  Prices prices;
};

struct SizeAnswer {
  Quote quote;
  // For a larger size: the shortest run time at the present size for which it pays.
  std::optional<Duration> pays_from;
};

struct JobAnswer {
  std::vector<SizeAnswer> sizes;  // Ascending.
  Quote present;
  Quote best;  // A tie stays at the present size.
};

JobAnswer explain(const JobQuestion& question);

}  // namespace breakeven::analysis

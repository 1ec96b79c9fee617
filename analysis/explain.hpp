#pragma once

#include <optional>
#include <vector>

#include "core/break_even.hpp"

namespace breakeven::analysis {

// One job on one warehouse, for `explain`.
struct JobQuestion {
  Size size = Size::xsmall;
  Duration runtime{};             // At `size`.
  std::optional<double> speedup;  // None: as is usual for the job's length.
  SizeRange offered{Size::xsmall, Size::x6large};
  CreditsPerHour per_node{1};
  std::optional<CreditsPerHour> hour_value;  // None: the promise.
  bool running = false;                      // The warehouse is up already.
};

struct SizeAnswer {
  Quote quote;
  // From a job that does not scale to one that doubles with each size; `quote` lies inside.
  Range<Duration> runtime;
  Range<Credits> credits;
  // For a larger size: the shortest run time at the present size for which it pays.
  std::optional<Duration> pays_from;
};

struct JobAnswer {
  std::vector<SizeAnswer> sizes;  // Ascending.
  Quote present;
  SizeAnswer best;     // A tie stays at the present size.
  double speedup = 1;  // For the first step up.
};

// With an hour_value, the best size has the least credits plus waiting. Under the promise it is the
// fastest of those that cost about the least, leaving out any that is too slow.
JobAnswer explain(const JobQuestion& question);

}  // namespace breakeven::analysis

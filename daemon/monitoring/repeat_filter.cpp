#include "daemon/monitoring/repeat_filter.hpp"

#include <utility>

namespace breakeven::logging {

std::optional<int> RepeatFilter::admit(std::string_view message, SteadyTime now) {
  constexpr std::size_t most_remembered = 2'000;
  if (seen_.size() >= most_remembered) seen_.clear();
  Seen& seen = seen_[std::string(message)];
  if (now - seen.passed >= 1min) return std::exchange(seen, {.passed = now}).skipped;
  ++seen.skipped;
  return std::nullopt;
}

}  // namespace breakeven::logging

#include "config/nearest.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/text.hpp"

namespace breakeven::config {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string lower = to_lower(word.substr(0, 255));
  return std::ranges::min(candidates, {}, [&](const std::string& candidate) {
    const std::string other = to_lower(candidate);
    // "max" is nearer to "max_size" than to "idle", though it takes more edits.
    const bool part = other.find(lower) != std::string::npos;
    const std::size_t edits = edit_distance(lower, other);
    return std::pair(part ? std::min<std::size_t>(edits, 2) : edits, edits);
  });
}

}  // namespace breakeven::config

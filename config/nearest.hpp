#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace breakeven::config {

// The candidate that takes the fewest edits to reach, in any case. There must be one.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace breakeven::config

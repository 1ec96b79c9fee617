#pragma once

#include <cstddef>
#include <functional>

namespace breakeven::analysis {

// Calls `work` once for each index below `count`, on every core. An exception is thrown again here.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace breakeven::analysis

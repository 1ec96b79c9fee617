#pragma once

#include <cstddef>
#include <cstdlib>
#include <string_view>

namespace breakeven::fuzz {

// libFuzzer keeps the input that breaks a promise.
inline void require(bool promise) {
  if (!promise) std::abort();
}

}  // namespace breakeven::fuzz

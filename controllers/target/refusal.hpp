#pragma once

#include <fmt/format.h>

#include "core/request.hpp"

namespace breakeven {

template <class... Values>
Refusal invalid(fmt::format_string<Values...> message, Values&&... values) {
  return {Refusal::Kind::invalid, fmt::format(message, std::forward<Values>(values)...)};
}

}  // namespace breakeven

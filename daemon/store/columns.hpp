#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/record.hpp"

// Values as the tables hold them.

namespace breakeven::store {

// Any bytes as ASCII, by percent-encoding: PostgreSQL refuses NUL and broken UTF-8 in text.
std::string to_column(std::string_view bytes);
std::string from_column(std::string_view column);

// A JSON object.
std::string fields_to_column(const Fields& fields);
std::optional<Fields> fields_from_column(std::string_view column);

}  // namespace breakeven::store

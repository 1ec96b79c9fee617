#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace breakeven::connectors {

// A result's columns, whose set and order vary by edition and release. All in lower case.
struct Columns {
  std::vector<std::string> names;
  std::vector<std::string> types;  // "text", "fixed", "timestamp_ltz" and so on.
  std::map<std::string, std::size_t, std::less<>> positions;
};

// A cell as the SQL API sends it; none is NULL.
using Cell = std::optional<std::string_view>;

// A timestamp of any kind: seconds since the epoch, perhaps followed by an offset.
std::optional<WallTime> read_timestamp(std::string_view cell);

// One row, valid only while it is being handed over. A missing column reads as NULL.
struct Row {
  const Columns& columns;
  std::span<const Cell> cells;

  [[nodiscard]] bool has(std::string_view column) const;
  [[nodiscard]] std::string_view text(std::string_view column) const;
  [[nodiscard]] std::string string(std::string_view column) const;
  [[nodiscard]] std::optional<double> number(std::string_view column) const;
  [[nodiscard]] std::optional<int> count(std::string_view column) const;
  [[nodiscard]] std::optional<WallTime> time(std::string_view column) const;
};

using RowSink = std::function<void(const Row&)>;

}  // namespace breakeven::connectors

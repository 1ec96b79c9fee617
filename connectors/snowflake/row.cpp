#include "connectors/snowflake/row.hpp"

#include "connectors/common/values.hpp"

namespace breakeven::connectors {

std::optional<WallTime> read_timestamp(std::string_view cell) {
  return from_epoch_seconds(read_number(cell.substr(0, cell.find(' '))));
}

bool Row::has(std::string_view column) const { return columns.positions.contains(column); }

std::string_view Row::text(std::string_view column) const {
  const auto found = columns.positions.find(column);
  return found == columns.positions.end() ? "" : cells[found->second].value_or("");
}

std::string Row::string(std::string_view column) const { return std::string(text(column)); }

std::optional<double> Row::number(std::string_view column) const {
  return read_number(text(column));
}

std::optional<int> Row::count(std::string_view column) const { return as_count(number(column)); }

std::optional<WallTime> Row::time(std::string_view column) const {
  return read_timestamp(text(column));
}

}  // namespace breakeven::connectors

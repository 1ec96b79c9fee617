#pragma once

#include <functional>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/history.hpp"
#include "analysis/import/cells.hpp"
#include "analysis/import/csv.hpp"

namespace breakeven::analysis {

inline constexpr std::int64_t most_rows = 200'000'000;
inline constexpr std::size_t most_warehouses = 10'000;
inline constexpr std::chrono::days longest_history{400};

struct ImportOptions {
  bool details = false;        // Keep what advice needs too.
  bool keep_literals = false;  // In the samples of query text.
  bool skip_bad_rows = false;  // Count them and go on.
  std::optional<DateOrder> date_order;
  std::shared_ptr<const TimeZone> zone;
  // For an export with no WAREHOUSE_SIZE column.
  std::function<std::optional<Size>(std::string_view warehouse)> size_of;
  Progress progress;
};

// Both throw InputError.
QueryHistory read_history(std::istream& csv, const ImportOptions& options);
// `source` hands a table of QUERY_HISTORY's columns to the reader that it is given.
QueryHistory read_history(const std::function<void(const TableReader&)>& source,
                          const ImportOptions& options);

// The statement that exports the last `days` days, with every column that is read.
std::string export_query(int days);

}  // namespace breakeven::analysis

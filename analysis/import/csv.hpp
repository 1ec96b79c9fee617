#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven::analysis {

// A bad file. The message names the cause and the fix.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A fault in one row, whose place the reader adds.
struct RowError : InputError {
  using InputError::InputError;
};

inline constexpr std::size_t longest_row = std::size_t{16} << 20U;
inline constexpr std::size_t most_columns = 4'096;

// A row's cells, trimmed, in the order of `columns`. NULL and a missing column are empty.
using Cells = std::span<const std::string_view>;

// What a reader wants from a table, wherever the table comes from.
struct TableReader {
  // Matched in any case, with or without separators. A header holds the first of them.
  std::span<const std::string_view> columns;
  std::function<void(const std::vector<bool>& present)> on_header;
  std::function<void(Cells)> on_row;
  // If set, it takes the message of a row that cannot be read, and the reading goes on.
  std::function<void(const std::string&)> on_bad_row;
  std::function<void(std::uint64_t bytes)> on_progress;
};

// Hands the rows of any table of text to a TableReader.
class TableFeed {
 public:
  explicit TableFeed(const TableReader& reader) : reader_(reader) {}

  void take_header(Cells names);
  void take_row(Cells row, std::int64_t line);

 private:
  [[nodiscard]] bool is_heading(std::string_view cell) const;

  const TableReader& reader_;
  std::vector<std::size_t> places_;
  std::size_t width_ = 0;
  std::string key_heading_;
  std::vector<std::string_view> picked_;
};

// Finds the header below any title lines, and the separator in it: comma, semicolon, tab or bar.
void read_csv(std::istream& in, const TableReader& reader);

// Doubles the quotes of a cell that needs them.
std::string csv_cell(std::string_view text);

}  // namespace breakeven::analysis

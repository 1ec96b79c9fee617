#include "analysis/import/csv.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "core/text.hpp"

namespace breakeven::analysis {
namespace {

constexpr std::size_t block_size = std::size_t{1} << 18U;
constexpr std::size_t absent = SIZE_MAX;

std::string column_key(std::string_view name) {
  std::string key = to_upper(name);
  std::erase_if(key, [](unsigned char c) { return std::isalnum(c) == 0; });
  return key;
}

bool is_null(std::string_view cell) { return cell == "NULL" || cell == "null" || cell == "\\N"; }

void refuse_other_formats(std::string_view start) {
  if (trim(start).empty()) throw InputError("it is empty; export it again");
  if (start.starts_with("\x1f\x8b")) {
    throw InputError("it is compressed; unpack it, or pipe it in: zcat FILE | breakeven replay -");
  }
  if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError("it is a workbook or a zip file; save the sheet as CSV UTF-8");
  }
  if (start.substr(0, 64).find('\0') != std::string_view::npos) {
    throw InputError("it is UTF-16 or binary; save it as CSV UTF-8");
  }
}

struct HeaderPlace {
  std::size_t offset;
  char separator;
};

// The header is the first line that has `key_column` beside another cell.
HeaderPlace find_header(std::string_view start, std::string_view key_column) {
  const std::string key = column_key(key_column);
  for (std::size_t offset = 0; offset < start.size();) {
    const std::string_view line =
        start.substr(offset, start.find_first_of("\r\n", offset) - offset);
    for (const char separator : {',', ';', '\t', '|'}) {
      if (line.find(separator) == std::string_view::npos) continue;
      for (std::size_t from = 0; from <= line.size();) {
        const std::string_view cell = line.substr(from, line.find(separator, from) - from);
        if (column_key(cell) == key) return {offset, separator};
        from += cell.size() + 1;
      }
    }
    offset += line.size() + 1;
  }
  throw InputError(
      fmt::format("no header has the column {}; export it again, with column names", key_column));
}

// libcsv, fed a line at a time so that each row knows where it began.
class CsvRows {
 public:
  CsvRows(const TableReader& reader, char separator, std::int64_t line)
      : feed_(reader), line_(line), row_line_(line) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    csv_set_blk_size(&parser_, block_size);
  }
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows() { csv_free(&parser_); }

  void parse(std::string_view text) {
    while (!text.empty()) {
      const std::string_view piece = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
      if (row_bytes_ == 0) row_line_ = line_;
      if (row_bytes_ > 0 || !trim(piece).empty()) row_bytes_ += piece.size();
      csv_parse(&parser_, piece.data(), piece.size(), on_cell, on_row, this);
      if (failure_) std::rethrow_exception(failure_);
      if (row_bytes_ > longest_row || ends_.size() > most_columns) {
        throw InputError(fmt::format(
            "line {}: the row passes 16 MiB or {} columns; look there for a quote left open",
            row_line_, most_columns));
      }
      if (piece.back() == '\n') ++line_;
      text.remove_prefix(piece.size());
    }
  }

  void finish() {
    at_end_ = true;
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser_, on_cell, on_row, this) != 0) cut_short();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static void on_cell(void* text, std::size_t length, void* self) {
    auto& rows = *static_cast<CsvRows*>(self);
    if (length > 0) rows.text_.append(static_cast<const char*>(text), length);
    rows.ends_.push_back(rows.text_.size());
  }

  // An exception must not pass through C.
  static void on_row(int /*terminator*/, void* self) {
    auto& rows = *static_cast<CsvRows*>(self);
    try {
      if (!rows.failure_) rows.end_row();
    } catch (...) {
      rows.failure_ = std::current_exception();
    }
  }

  void end_row() {
    cells_.clear();
    std::size_t from = 0;
    for (const std::size_t end : ends_) {
      cells_.emplace_back(text_.data() + from, end - from);
      from = end;
    }
    if (header_width_ == 0) {
      feed_.take_header(cells_);
      header_width_ = cells_.size();
    } else if (!trim(text_).empty()) {
      if (at_end_ && cells_.size() < header_width_) cut_short();
      feed_.take_row(cells_, row_line_);
    }
    text_.clear();
    ends_.clear();
    row_bytes_ = 0;
  }

  [[noreturn]] void cut_short() const {
    throw InputError(fmt::format(
        "line {}: the file ends inside this row, so it was cut short or a quote is left open; "
        "export it again",
        row_line_));
  }

  csv_parser parser_{};
  TableFeed feed_;
  std::int64_t line_;
  std::int64_t row_line_;
  std::size_t row_bytes_ = 0;
  std::size_t header_width_ = 0;
  bool at_end_ = false;
  std::string text_;
  std::vector<std::size_t> ends_;
  std::vector<std::string_view> cells_;
  std::exception_ptr failure_;
};

}  // namespace

void TableFeed::take_header(Cells names) {
  std::vector<std::string> keys;
  for (const std::string_view name : names) keys.push_back(column_key(name));
  std::vector<bool> present;
  for (const std::string_view column : reader_.columns) {
    const auto found = std::ranges::find(keys, column_key(column));
    if (std::ranges::count(keys, column_key(column)) > 1) {
      throw InputError(fmt::format("two columns are called {}; remove one", column));
    }
    present.push_back(found != keys.end());
    places_.push_back(present.back() ? found - keys.begin() : absent);
  }
  width_ = names.size();
  if (present[0]) key_heading_ = trim(names[places_[0]]);
  picked_.resize(places_.size());
  reader_.on_header(present);
}

void TableFeed::take_row(Cells row, std::int64_t line) {
  try {
    const Cells extra = row.subspan(std::min(width_, row.size()));
    if (!std::ranges::all_of(extra, &std::string_view::empty)) {
      throw RowError(fmt::format(
          "it has {} cells and the header has {}; text that holds the separator needs quotes",
          row.size(), width_));
    }
    for (std::size_t column = 0; column < places_.size(); ++column) {
      const std::string_view cell = places_[column] < row.size() ? trim(row[places_[column]]) : "";
      picked_[column] = is_null(cell) ? "" : cell;
    }
    // Exports that were joined end to end repeat their header.
    if (picked_[0] == key_heading_ &&
        std::ranges::any_of(picked_.begin() + 1, picked_.end(),
                            [&](auto cell) { return is_heading(cell); })) {
      return;
    }
    reader_.on_row(picked_);
  } catch (const RowError& error) {
    const std::string message = fmt::format("line {}: {}", line, error.what());
    if (!reader_.on_bad_row) throw InputError(message);
    reader_.on_bad_row(message);
  }
}

bool TableFeed::is_heading(std::string_view cell) const {
  return std::ranges::find(reader_.columns, column_key(cell), column_key) != reader_.columns.end();
}

void read_csv(std::istream& in, const TableReader& reader) {
  std::string block(block_size, '\0');
  std::uint64_t bytes = 0;
  const auto next_block = [&] {
    in.read(block.data(), block_size);
    if (in.bad()) throw InputError("it cannot be read; name a file, not a folder");
    bytes += in.gcount();
    return std::string_view(block.data(), in.gcount());
  };

  std::string_view text = next_block();
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  refuse_other_formats(text);
  const HeaderPlace header = find_header(text, reader.columns[0]);
  CsvRows rows(reader, header.separator,
               1 + std::ranges::count(text.substr(0, header.offset), '\n'));
  for (text.remove_prefix(header.offset); !text.empty(); text = next_block()) {
    rows.parse(text);
    if (reader.on_progress) reader.on_progress(bytes);
  }
  rows.finish();
}

std::string csv_cell(std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return std::string(text);
  std::string cell(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(cell.data(), cell.size(), text.data(), text.size());
  return cell;
}

}  // namespace breakeven::analysis

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/schedule.hpp"
#include "core/time.hpp"

// Cells as Snowflake writes them and as spreadsheets save them again. A bad one throws RowError.

namespace breakeven::analysis {

[[noreturn]] void refuse_cell(std::string_view column, std::string_view cell, std::string_view why);

// For a column of whole numbers, where "1,234", "1.234" and "1 234" are all the same.
std::optional<double> read_count(std::string_view column, std::string_view cell);

enum class DateOrder : std::uint8_t { month_first, day_first };

class TimestampReader {
 public:
  // `zone` is for times with no offset; null means UTC.
  TimestampReader(std::optional<DateOrder> order, std::shared_ptr<const TimeZone> zone)
      : order_(order), zone_(std::move(zone)) {}

  WallTime read(std::string_view column, std::string_view cell);

  // Until some date shows the order, one such as 01/02/2026 is read month first and kept here.
  [[nodiscard]] const std::string& guessed() const { return guessed_; }
  [[nodiscard]] std::optional<DateOrder> order() const { return order_; }
  [[nodiscard]] bool lacked_offset() const { return lacked_offset_; }
  [[nodiscard]] bool saw_offset() const { return saw_offset_; }
  [[nodiscard]] bool saw_fraction() const { return saw_fraction_; }

 private:
  class Cursor;
  std::optional<std::chrono::sys_days> read_date(Cursor& text, std::string_view cell);
  bool is_day_first(int first, int second, bool dotted, std::string_view cell);
  WallTime from_local(WallTime local);

  std::optional<DateOrder> order_;
  std::shared_ptr<const TimeZone> zone_;
  std::string guessed_;
  bool lacked_offset_ = false;
  bool saw_offset_ = false;
  bool saw_fraction_ = false;
};

}  // namespace breakeven::analysis

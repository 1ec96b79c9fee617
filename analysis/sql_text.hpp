#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace breakeven::analysis {

enum class Kind : std::uint8_t { unknown, read, load, transform };

// From QUERY_TYPE, else from the statement's first word.
Kind kind_of(std::string_view query_type, std::string_view sql);

// With each literal as `?`, no comments, and single spaces. Text that is cut short inside a
// literal or a comment is masked to its end.
std::string mask_literals(std::string_view sql);

struct SqlTraits {
  bool aggregates = false;
  bool time_literal = false;  // A time of day or an epoch, written into the text.
  bool reads_clock = false;   // CURRENT_TIMESTAMP and its like, which bar the result cache.
  std::string rebuilt_table;  // What it replaces whole, as written; empty if nothing.
};

SqlTraits traits_of(std::string_view sql);

// Whether dbt's comment names a target such as "dev".
bool is_development_run(std::string_view sql);

}  // namespace breakeven::analysis

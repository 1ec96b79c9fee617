#include "core/snowflake_words.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace breakeven {
namespace {

std::string enclose(std::string_view text, char quote, std::string_view doubled) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(doubled.find(c) == std::string_view::npos ? 1 : 2, c);
  return quoted + quote;
}

// Some SHOW columns spell NULL out.
std::string keyword_of(std::string_view cell) {
  const std::string word = to_upper(trim(cell));
  return word == "NULL" ? "" : word;
}

}  // namespace

std::string quote_name(std::string_view stored_name) { return enclose(stored_name, '"', "\""); }
std::string quote_text(std::string_view text) { return enclose(text, '\'', "'\\"); }

Outcome<Hardware, std::string> hardware_of(std::string_view type,
                                           std::string_view resource_constraint,
                                           std::string_view generation) {
  // In the order of Hardware.
  constexpr std::array<std::string_view, 8> constraints{
      "STANDARD_GEN_1", "STANDARD_GEN_2", "MEMORY_1X",  "MEMORY_1X_X86",
      "MEMORY_16X",     "MEMORY_16X_X86", "MEMORY_64X", "MEMORY_64X_X86"};
  const std::string kind = keyword_of(type);
  const bool snowpark = kind == "SNOWPARK-OPTIMIZED";
  if (kind != "STANDARD" && !snowpark) return kind.empty() ? std::string("UNKNOWN") : kind;

  std::string constraint = keyword_of(resource_constraint);
  if (!snowpark && !keyword_of(generation).empty() && constraint != "STANDARD_GEN_2") {
    constraint = "STANDARD_GEN_" + keyword_of(generation);
  }
  if (constraint.empty()) return snowpark ? Hardware::memory_16x : Hardware::gen1;
  const auto* found = std::ranges::find(constraints, constraint);
  if (found == constraints.end()) return constraint;
  return static_cast<Hardware>(found - constraints.begin());
}

}  // namespace breakeven

#include "controllers/text.hpp"

#include <array>
#include <charconv>

namespace breakeven {
namespace {

std::string shift_letters(std::string_view text, char from, char to) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return shifted;
}

}  // namespace

std::string to_upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }
std::string to_lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string format_fixed(double value, int decimals) {
  std::array<char, 400> digits{};
  char* end =
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr;
  const std::string_view text(digits.data(), end);
  const bool minus_zero = text.starts_with('-') && text.find_first_not_of("-0.") == text.npos;
  return std::string(minus_zero ? text.substr(1) : text);
}

}  // namespace breakeven

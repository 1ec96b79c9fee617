#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven::mock {

// What Snowflake answers with HTTP 422.
struct SqlError {
  std::string code;
  std::string state;
  std::string message;
};

struct SqlToken {
  enum class Kind : std::uint8_t { word, quoted_name, string, number, symbol };
  Kind kind;
  std::string text;  // A word in upper case; a quoted name or a string without its quotes.
};

// Reads one statement from left to right. Whatever it cannot read throws SqlError.
class SqlCursor {
 public:
  explicit SqlCursor(std::string_view sql);

  // Moves past these words and symbols if they come next: accept("SHOW WAREHOUSES").
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase);
  // The cursor just past their next occurrence, if there is one.
  [[nodiscard]] std::optional<SqlCursor> after(std::string_view phrase) const;
  // Moves past them, or to the end, and returns what came before.
  SqlCursor take_until(std::string_view phrase);

  SqlToken take();
  std::string name();
  std::int64_t integer();
  [[nodiscard]] bool at_end() const { return next_ == tokens_.size(); }
  void expect_end() const;
  [[nodiscard]] SqlError syntax_error() const;

 private:
  std::vector<SqlToken> tokens_;
  std::size_t next_ = 0;
};

}  // namespace breakeven::mock

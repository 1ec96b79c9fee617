#include "connectors/mock/sql_tokens.hpp"

#include <algorithm>
#include <cctype>

#include "connectors/mock/site.hpp"
#include "core/text.hpp"

namespace breakeven::mock {
namespace {

SqlError unexpected(const std::string& text) {
  return {"001003", "42000", "SQL compilation error:\nsyntax error: unexpected '" + text + "'."};
}

bool in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$';
}

// A doubled quote stands for one. In a string, a backslash escapes too.
std::string take_quoted(std::string_view& sql) {
  const char quote = sql.front();
  std::string text;
  for (std::size_t at = 1; at < sql.size(); ++at) {
    const bool has_next = at + 1 < sql.size();
    if (sql[at] == quote && !(has_next && sql[at + 1] == quote)) {
      sql.remove_prefix(at + 1);
      return text;
    }
    if (has_next && (sql[at] == quote || (quote == '\'' && sql[at] == '\\'))) ++at;
    text += sql[at];
  }
  throw unexpected("<EOF>");
}

void skip_past(std::string_view& sql, std::string_view end) {
  const std::size_t found = sql.find(end);
  sql.remove_prefix(found == std::string_view::npos ? sql.size() : found + end.size());
}

}  // namespace

SqlCursor::SqlCursor(std::string_view sql) {
  using Kind = SqlToken::Kind;
  for (sql = trim(sql); !sql.empty(); sql = trim(sql)) {
    if (sql.starts_with("--")) {
      skip_past(sql, "\n");
    } else if (sql.starts_with("/*")) {
      skip_past(sql, "*/");
    } else if (sql.front() == '"' || sql.front() == '\'') {
      const Kind kind = sql.front() == '"' ? Kind::quoted_name : Kind::string;
      tokens_.push_back({kind, take_quoted(sql)});
    } else {
      const auto length = std::ranges::find_if_not(sql, in_word) - sql.begin();
      const std::string text = to_upper(sql.substr(0, std::max<std::size_t>(length, 1)));
      tokens_.push_back(
          {length == 0 ? Kind::symbol : (to_integer(text) ? Kind::number : Kind::word), text});
      sql.remove_prefix(text.size());
    }
  }
  const auto ends_statement = [](const SqlToken& token) {
    return token.kind == Kind::symbol && token.text == ";";
  };
  if (!tokens_.empty() && ends_statement(tokens_.back())) tokens_.pop_back();
  if (std::ranges::any_of(tokens_, ends_statement)) {
    throw SqlError{"000008", "0A000",
                   "Actual statement count 2 did not match the desired statement count 1."};
  }
}

bool SqlCursor::accept(std::string_view phrase) {
  std::size_t at = next_;
  for (; !phrase.empty(); skip_past(phrase, " ")) {
    if (at == tokens_.size()) return false;
    const SqlToken& token = tokens_[at++];
    const bool bare = token.kind == SqlToken::Kind::word || token.kind == SqlToken::Kind::symbol;
    if (!bare || token.text != phrase.substr(0, phrase.find(' '))) return false;
  }
  next_ = at;
  return true;
}

void SqlCursor::expect(std::string_view phrase) {
  if (!accept(phrase)) throw syntax_error();
}

std::optional<SqlCursor> SqlCursor::after(std::string_view phrase) const {
  for (SqlCursor rest = *this; !rest.at_end(); ++rest.next_) {
    if (rest.accept(phrase)) return rest;
  }
  return std::nullopt;
}

SqlCursor SqlCursor::take_until(std::string_view phrase) {
  SqlCursor before("");
  while (!at_end() && !accept(phrase)) before.tokens_.push_back(take());
  return before;
}

SqlToken SqlCursor::take() {
  if (at_end()) throw syntax_error();
  return tokens_[next_++];
}

std::string SqlCursor::name() {
  const SqlToken token = take();
  if (token.kind != SqlToken::Kind::word && token.kind != SqlToken::Kind::quoted_name) {
    throw unexpected(token.text);
  }
  return token.text;
}

std::int64_t SqlCursor::integer() {
  const SqlToken token = take();
  if (token.kind != SqlToken::Kind::number) throw unexpected(token.text);
  return *to_integer(token.text);
}

void SqlCursor::expect_end() const {
  if (!at_end()) throw syntax_error();
}

SqlError SqlCursor::syntax_error() const {
  return unexpected(at_end() ? "<EOF>" : tokens_[next_].text);
}

}  // namespace breakeven::mock

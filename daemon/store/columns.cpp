#include "daemon/store/columns.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/pct_string_view.hpp>

#include "core/outcome.hpp"

namespace breakeven::store {
namespace {

std::optional<FieldValue> field_of(const boost::json::value& value) {
  if (const auto* number = value.if_int64()) return *number;
  if (const auto* text = value.if_string()) return std::string(*text);
  if (!value.is_array()) return std::nullopt;
  std::vector<std::int64_t> numbers;
  numbers.reserve(value.get_array().size());
  for (const auto& item : value.get_array()) {
    if (!item.is_int64()) return std::nullopt;
    numbers.push_back(item.get_int64());
  }
  return numbers;
}

}  // namespace

std::string to_column(std::string_view bytes) {
  static constexpr boost::urls::grammar::lut_chars plain(
      [](char letter) { return letter >= ' ' && letter <= '~' && letter != '%'; });
  return boost::urls::encode(bytes, plain);
}

std::string from_column(std::string_view column) {
  const auto encoded = boost::urls::make_pct_string_view(column);
  return encoded ? encoded->decode() : std::string(column);
}

std::string fields_to_column(const Fields& fields) {
  boost::json::object object(fields.size());
  for (const auto& [name, field] : fields) {
    object[name] =
        std::visit(Match{[](const std::vector<std::int64_t>& numbers) -> boost::json::value {
                           return boost::json::array(numbers.begin(), numbers.end());
                         },
                         [](const auto& single) { return boost::json::value(single); }},
                   field);
  }
  return to_column(boost::json::serialize(object));
}

std::optional<Fields> fields_from_column(std::string_view column) {
  boost::json::error_code error;
  boost::json::parse_options options;
  options.allow_invalid_utf8 = true;
  const auto value = boost::json::parse(from_column(column), error, {}, options);
  if (error || !value.is_object()) return std::nullopt;
  Fields fields;
  for (const auto& member : value.get_object()) {
    auto field = field_of(member.value());
    if (!field) return std::nullopt;
    fields.emplace(std::string(member.key()), std::move(*field));
  }
  return fields;
}

}  // namespace breakeven::store

#include "connectors/json/write.hpp"

#include <algorithm>
#include <array>
#include <boost/json/serializer.hpp>
#include <boost/nowide/convert.hpp>
#include <cmath>

#include "core/text.hpp"

namespace breakeven {
namespace {

class JsonWriter {
 public:
  explicit JsonWriter(bool pretty) : pretty_(pretty) {}

  std::string finish(const boost::json::value& value) {
    write(value);
    return std::move(text_);
  }

 private:
  void write(const boost::json::value& value) {
    if (const auto* object = value.if_object()) {
      write_each('{', *object, '}');
    } else if (const auto* array = value.if_array()) {
      write_each('[', *array, ']');
    } else if (const double* number = value.if_double()) {
      write_number(*number);
    } else if (const auto* string = value.if_string()) {
      write_string(*string);
    } else {
      serializer_.reset(&value);
      drain();
    }
  }

  void write(const boost::json::key_value_pair& member) {
    write_string(member.key());
    text_ += pretty_ ? ": " : ":";
    write(member.value());
  }

  void write_each(char open, const auto& items, char close) {
    text_ += open;
    ++depth_;
    for (const auto& item : items) {
      if (&item != items.begin()) text_ += ',';
      break_line();
      write(item);
    }
    --depth_;
    if (!items.empty()) break_line();
    text_ += close;
  }

  void write_string(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) {
      serializer_.reset(text);
      drain();
      return;
    }
    // Text that was cut short or is not UTF-8 would make the whole document invalid.
    const std::string valid = boost::nowide::narrow(boost::nowide::widen(text));
    serializer_.reset(std::string_view(valid));
    drain();
  }

  void write_number(double number) {
    if (!std::isfinite(number)) {
      text_ += "null";
      return;
    }
    text_ += format_fixed(number, 6);
    text_.resize(text_.find_last_not_of('0') + 1);
    if (text_.back() == '.') text_.pop_back();
  }

  void break_line() {
    if (pretty_) text_.append(1, '\n').append(2 * depth_, ' ');
  }

  void drain() {
    while (!serializer_.done()) text_ += serializer_.read(buffer_.data(), buffer_.size());
  }

  bool pretty_;
  std::size_t depth_ = 0;
  std::string text_;
  boost::json::serializer serializer_;
  std::array<char, 512> buffer_{};
};

}  // namespace

std::string to_json(const boost::json::value& value) { return JsonWriter(false).finish(value); }

std::string to_pretty_json(const boost::json::value& value) {
  return JsonWriter(true).finish(value);
}

}  // namespace breakeven

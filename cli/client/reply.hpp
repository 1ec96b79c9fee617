#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace breakeven::client {

// A view into a reply, in which whatever is missing reads as null.
class Node {
 public:
  explicit Node(const boost::json::value& value) : value_(&value) {}

  Node operator[](std::string_view key) const;
  // False for null, and for false itself.
  explicit operator bool() const { return !value_->is_null() && *value_ != false; }

  [[nodiscard]] std::vector<Node> items() const;
  // A string or a whole number; `fallback` for anything else.
  [[nodiscard]] std::string text(std::string_view fallback = "") const;
  [[nodiscard]] double number() const;
  [[nodiscard]] Duration seconds() const { return from_seconds(number()); }
  [[nodiscard]] WallTime time() const;
  [[nodiscard]] const boost::json::value& json() const { return *value_; }

 private:
  const boost::json::value* value_;
};

}  // namespace breakeven::client

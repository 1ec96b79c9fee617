#include "cli/client/reply.hpp"

#include <ctime>

namespace breakeven::client {

Node Node::operator[](std::string_view key) const {
  static const boost::json::value missing;
  const auto* member = value_->is_object() ? value_->get_object().if_contains(key) : nullptr;
  return Node(member ? *member : missing);
}

std::vector<Node> Node::items() const {
  if (!value_->is_array()) return {};
  return {value_->get_array().begin(), value_->get_array().end()};
}

std::string Node::text(std::string_view fallback) const {
  if (value_->is_int64()) return std::to_string(value_->get_int64());
  return std::string(value_->is_string() ? std::string_view(value_->get_string()) : fallback);
}

double Node::number() const { return value_->is_number() ? value_->to_number<double>() : 0; }

WallTime Node::time() const {
  std::tm parts{};
  if (!strptime(text().c_str(), "%FT%T", &parts)) return {};
  return WallTime(std::chrono::seconds(timegm(&parts)));
}

}  // namespace breakeven::client

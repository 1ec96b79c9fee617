#include "daemon/api/relay.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <charconv>

#include "daemon/api/render.hpp"

namespace breakeven::api {

std::string pack_request(const Relayed& request) {
  const Principal& principal = request.principal;
  return boost::json::serialize(boost::json::object{
      {"name", principal.name},
      {"role", static_cast<int>(principal.role)},
      {"targets", boost::json::array(principal.targets.begin(), principal.targets.end())},
      {"method", request.method},
      {"target", request.target},
      {"body", request.body}});
}

std::optional<Relayed> unpack_request(const std::string& text) try {
  const auto value = boost::json::parse(text);
  const auto field = [&value](const char* key) { return std::string(value.at(key).as_string()); };
  Principal principal{field("name"), static_cast<Role>(value.at("role").to_number<std::uint8_t>())};
  if (principal.role > Role::operator_) return std::nullopt;
  for (const auto& name : value.at("targets").as_array())
    principal.targets.emplace(name.as_string());
  return Relayed{std::move(principal), field("method"), field("target"), field("body")};
} catch (const std::exception&) {
  return std::nullopt;
}

std::string pack_answer(const http::ServerResponse& response) {
  return std::to_string(response.status) + " " +
         (response.shared_body ? *response.shared_body : response.body);
}

http::ServerResponse unpack_answer(const store::Delivery& delivery) {
  if (delivery.kind == store::Delivery::Kind::untouched) {
    return response_to(Rejection(503, "No host is leading, and nothing was changed. Try again."));
  }
  const std::string& text = delivery.answer;
  int status = 0;
  std::from_chars(text.data(), text.data() + text.size(), status);
  if (status < 200 || text.size() < 4) {
    return response_to(Rejection(
        503,
        "The leader gave no answer. The request may or may not have taken effect; send it again."));
  }
  return json_response(text.substr(4), status);
}

}  // namespace breakeven::api

#pragma once

#include <optional>
#include <string>

#include "connectors/http/server.hpp"
#include "daemon/api/access.hpp"
#include "daemon/store/request_table.hpp"

// A request and its answer as the request table carries them between hosts.

namespace breakeven::api {

// The standby has checked the token, so the token itself stays there.
struct Relayed {
  Principal principal;
  std::string method;
  std::string target;
  std::string body;
};

std::string pack_request(const Relayed& request);
std::optional<Relayed> unpack_request(const std::string& text);

std::string pack_answer(const http::ServerResponse& response);
http::ServerResponse unpack_answer(const store::Delivery& delivery);

}  // namespace breakeven::api

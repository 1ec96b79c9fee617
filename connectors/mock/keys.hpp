#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/http/server.hpp"
#include "connectors/mock/cloud.hpp"

// The mock checks signatures as the real services do, against the real time.

namespace breakeven::mock {

// A fresh RSA key, as unencrypted PKCS#8 PEM.
std::string new_private_key();
// PEM; none if the key cannot be read with that passphrase.
std::optional<std::string> public_key_of(const std::string& private_key,
                                         const std::string& passphrase = "");

// Why Snowflake would refuse this JWT; nothing if it is good.
std::optional<std::string> jwt_problem(std::string_view jwt, const Credentials& credentials,
                                       WallTime now);

struct AwsRefusal {
  std::string type;
  std::string message;
};
std::optional<AwsRefusal> sigv4_problem(const http::ServerRequest& request,
                                        std::string_view service, const Credentials& credentials,
                                        WallTime now);

std::string to_base64(std::string_view bytes);

}  // namespace breakeven::mock

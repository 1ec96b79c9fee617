#pragma once

#include <optional>
#include <string_view>

#include "connectors/http/client.hpp"

// What all of AWS's services have in common: keys and errors.

namespace breakeven::connectors {

struct AwsKeys {
  std::string id;
  Secret secret;
  Secret session_token;
  std::optional<WallTime> expires;
  std::string source;  // Where they came from, for people.
  bool operator==(const AwsKeys&) const = default;
};

// As a container's agent, the instance metadata service or a credential_process gives them.
Outcome<AwsKeys> keys_in_json(std::string_view source, std::string_view text);
Outcome<AwsKeys> keys_in_sts_reply(std::string_view xml);

// For an error in JSON or in XML.
Failure aws_failure(std::string_view operation, const http::ClientReply& reply);

}  // namespace breakeven::connectors

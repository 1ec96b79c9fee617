#include "connectors/aws/replies.hpp"

#include <fmt/core.h>

#include <array>
#include <pugixml.hpp>

#include "connectors/common/retry.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

// Services spell the same error in several ways, so each is known by a part of its name.
constexpr std::array<std::pair<std::string_view, Fault>, 18> aws_error_words{{
    {"Throttl", Fault::throttled},
    {"TooManyRequests", Fault::throttled},
    {"LimitExceeded", Fault::throttled},
    {"RequestTimeout", Fault::unknown_outcome},
    {"PriorRequestNotComplete", Fault::unknown_outcome},
    {"IDPCommunicationError", Fault::unreachable},
    {"UnrecognizedClient", Fault::unauthorized},
    {"Signature", Fault::unauthorized},
    {"ExpiredToken", Fault::unauthorized},
    {"InvalidClientTokenId", Fault::unauthorized},
    {"InvalidIdentityToken", Fault::unauthorized},
    {"InvalidSecurity", Fault::unauthorized},
    {"MissingAuthentication", Fault::unauthorized},
    {"AccessDenied", Fault::denied},
    {"NotFound", Fault::not_found},
    {"NotActive", Fault::not_found},
    {"DoesNotExist", Fault::not_found},
    {"NonExistent", Fault::not_found},
}};

struct AwsError {
  std::string name;
  std::string message;
};

AwsError error_in(const std::string& body) {
  if (const auto document = parse_reply("", body)) {
    const Json error = *document;
    std::string_view name = error["__type"].text();
    name = name.substr(0, name.find(':'));
    return {std::string(name.substr(name.rfind('#') + 1)),
            error[error["message"].exists() ? "message" : "Message"].string()};
  }
  pugi::xml_document xml;
  xml.load_buffer(body.data(), body.size());
  const pugi::xml_node error = xml.document_element().child("Error");
  return {error.child_value("Code"), error.child_value("Message")};
}

Outcome<AwsKeys> checked(std::string_view source, AwsKeys keys) {
  if (keys.id.empty() || keys.secret.empty()) return unreadable(source, "it holds no keys");
  return keys;
}

}  // namespace

Outcome<AwsKeys> keys_in_json(std::string_view source, std::string_view text) {
  const auto document = parse_reply(source, text);
  if (!document) return document.error();
  const Json keys = *document;
  return checked(source, {keys["AccessKeyId"].string(), Secret(keys["SecretAccessKey"].string()),
                          Secret(keys[keys["Token"].exists() ? "Token" : "SessionToken"].string()),
                          read_iso_time(keys["Expiration"].text())});
}

Outcome<AwsKeys> keys_in_sts_reply(std::string_view xml) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return unreadable("STS", "it is not XML");
  const pugi::xml_node keys = document.find_node(
      [](const pugi::xml_node& node) { return std::string_view(node.name()) == "Credentials"; });
  return checked(
      "STS",
      {keys.child_value("AccessKeyId"), Secret(keys.child_value("SecretAccessKey")),
       Secret(keys.child_value("SessionToken")), read_iso_time(keys.child_value("Expiration"))});
}

Failure aws_failure(std::string_view operation, const http::ClientReply& reply) {
  const AwsError error = error_in(reply.body);
  Failure failure = failure_of(operation, reply);
  if (error.name.empty()) return failure;
  const auto* known = std::ranges::find_if(aws_error_words, [&](const auto& entry) {
    return error.name.find(entry.first) != std::string::npos;
  });
  if (known != aws_error_words.end()) failure.fault = known->second;
  failure.message = fmt::format("{} answered {}", operation, excerpt(error.name));
  if (failure.fault != Fault::unauthorized) {
    if (!error.message.empty()) failure.message += ": " + excerpt(error.message);
    return failure;
  }
  // The message for a bad signature quotes the request, with its session token.
  const bool skewed = error.message.starts_with("Signature expired") ||
                      error.message.starts_with("Signature not yet current");
  return with_fix(failure, skewed ? "set this host's clock" : "check the AWS credentials");
}

}  // namespace breakeven::connectors

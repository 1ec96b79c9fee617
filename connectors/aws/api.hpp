#pragma once

#include <boost/json/object.hpp>

#include "connectors/aws/credentials.hpp"
#include "connectors/common/cached.hpp"
#include "connectors/common/rate_limit.hpp"
#include "connectors/json/read.hpp"

namespace breakeven::connectors {

struct AwsOperation {
  AwsService service;
  std::string region;  // Empty: from the environment or the profile.
  std::string_view name;
  boost::json::object body;
  Effect effect = Effect::read;
};

// "ECS UpdateService {...}"
std::string text_of(const AwsOperation& operation);

// Signed calls to AWS's JSON APIs, with retries, paced to stay inside ECS's quotas.
class AwsApi {
 public:
  explicit AwsApi(Environment environment) : setup_(std::move(environment)) {}

  [[nodiscard]] const AwsSetup& setup() const { return setup_; }
  // Where the latest credentials came from; empty before any were found.
  [[nodiscard]] const std::string& keys_source() const { return keys_source_; }
  Fallible<boost::json::value> send(const Call& call, const AwsOperation& operation);
  // Follows `nextToken`, and joins the names that each page has under `list`.
  Fallible<std::vector<std::string>> list(const Call& call, AwsOperation operation,
                                          std::string_view list);

 private:
  Fallible<http::ClientReply> attempt(const Call& call, const AwsOperation& operation,
                                      const std::string& region);
  Fallible<Perishable<AwsKeys>> fetch_keys(const Call& call, const std::string& region);
  RateLimit* limit_for(std::string_view operation, const std::string& region);

  AwsSetup setup_;
  Cached<AwsKeys> keys_;
  std::string keys_source_;
  std::map<std::pair<std::string, std::string_view>, RateLimit> limits_;
};

}  // namespace breakeven::connectors

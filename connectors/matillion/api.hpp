#pragma once

#include "connectors/common/cached.hpp"
#include "connectors/common/rate_limit.hpp"
#include "connectors/json/read.hpp"
#include "core/accounts.hpp"

namespace breakeven::connectors {

// Matillion allows 60 requests a minute and 5 a second. Each lane has a share of its own, so that
// a pause never waits behind routine reads.
enum class Lane : std::uint8_t { routine, pause, command };

// The Data Productivity Cloud's API: signs in, and stays inside the rate limit.
class MatillionApi {
 public:
  explicit MatillionApi(MatillionAccount account) : account_(std::move(account)) {}

  [[nodiscard]] const MatillionAccount& account() const { return account_; }

  using Each = std::function<void(Json)>;
  Fallible<boost::json::value> get(const Call& call, const std::string& path,
                                   Lane lane = Lane::routine);
  // Every row of a list that is paged by number.
  Fallible<Done> list(const Call& call, const std::string& path, const Each& each);
  Fallible<Done> post(const Call& call, const std::string& path, const std::string& body);

 private:
  Fallible<http::ClientReply> attempt(const Call& call, http::ClientRequest request, Lane lane);
  Fallible<Perishable<Secret>> fetch_token(const Call& call);

  MatillionAccount account_;
  Cached<Secret> token_;
  RateLimit routine_{2, 2500ms};
  RateLimit pause_{2, 2500ms};
};

}  // namespace breakeven::connectors

#include "connectors/matillion/api.hpp"

#include <fmt/core.h>

#include "connectors/common/retry.hpp"
#include "connectors/common/secret_file.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {

Fallible<boost::json::value> MatillionApi::get(const Call& call, const std::string& path,
                                               Lane lane) {
  const Attempt once = [&](int) {
    return attempt(call, {.url = http::join_url(account_.url, path)}, lane);
  };
  co_return co_await json_with_retries(call, "Matillion", once);
}

Fallible<Done> MatillionApi::list(const Call& call, const std::string& path, const Each& each) {
  std::size_t rows = 0;
  for (int page = 0; page < 50; ++page) {
    const std::string page_path = fmt::format("{}?page={}&size=100", path, page);
    const auto document = co_await get(call, page_path);
    if (!document) co_return document.error();
    const Json results = Json(*document)["results"];
    if (!results.is_array()) co_return unreadable("Matillion", "it holds no results");
    for (const Json row : results.items()) each(row);
    rows += results.items().size();
    const std::optional<int> total = Json(*document)["total"].count();
    const bool last = total ? std::cmp_greater_equal(rows, *total) : results.items().size() < 100;
    if (last || results.items().empty()) co_return Done{};
  }
  co_return unreadable("Matillion", "it has over 50 pages");
}

Fallible<Done> MatillionApi::post(const Call& call, const std::string& path,
                                  const std::string& body) {
  http::ClientRequest request{
      .method = "POST", .url = http::join_url(account_.url, path), .body = body};
  request.headers.emplace_back("Content-Type", "application/json");
  const Attempt once = [&](int) { return attempt(call, request, Lane::command); };
  const Outcome<http::ClientReply> reply = co_await with_retries(call, once);
  co_return without_value(reply);
}

Fallible<http::ClientReply> MatillionApi::attempt(const Call& call, http::ClientRequest request,
                                                  Lane lane) {
  const Cached<Secret>::Fetch fetch = [&] { return fetch_token(call); };
  const Outcome<Secret> token = co_await token_.get(call, fetch);
  if (!token) co_return token.error();
  if (lane != Lane::command) {
    RateLimit& limit = lane == Lane::pause ? pause_ : routine_;
    const Outcome<Done> turn = co_await limit.take(call);
    if (!turn) co_return failure_of("Matillion", turn.error());
  }
  request.bearer = *token;
  const Effect effect = lane == Lane::command ? Effect::write : Effect::read;
  auto reply = co_await send_expecting_ok(call, "Matillion", std::move(request), effect);
  if (reply) co_return reply;
  if (reply.error().fault == Fault::unauthorized) token_.forget_if(*token);
  // A command's 503 must not hold back the reads that show whether it landed.
  const bool holds_reads = lane != Lane::command || reply.error().fault == Fault::throttled;
  if (const std::optional<Duration> wait = reply.error().retry_after; wait && holds_reads) {
    routine_.hold_until(call.now().steady + *wait);
    pause_.hold_until(call.now().steady + *wait);
  }
  co_return reply;
}

Fallible<Perishable<Secret>> MatillionApi::fetch_token(const Call& call) {
  constexpr std::string_view service = "Matillion's sign-in";
  const Outcome<Secret> secret = read_secret(account_.client_secret);
  if (!secret) co_return secret.error();
  http::ClientRequest request{
      .method = "POST",
      .url = account_.token_url,
      .body = fmt::format("grant_type=client_credentials&client_id={}&client_secret={}&audience={}",
                          http::percent_encode(account_.client_id),
                          http::percent_encode(secret->reveal()),
                          http::percent_encode("https://api.matillion.com")),
      .max_reply = 64 << 10};
  request.headers.emplace_back("Content-Type", "application/x-www-form-urlencoded");
  Outcome<http::ClientReply> reply = co_await call.send(std::move(request));
  if (!reply) co_return failure_of(service, reply.error());
  if (reply->status == 400 || reply->status == 401 || reply->status == 403) {
    co_return Failure{Fault::unauthorized,
                      "Matillion refused the sign-in; check `client_id` and its secret"};
  }
  if (!reply->ok()) co_return failure_of(service, *reply);
  const auto document = parse_reply(service, reply->body);
  if (!document) co_return document.error();
  const Json granted = *document;
  const Secret token(granted["access_token"].string());
  if (token.empty()) co_return unreadable(service, "it holds no token");
  const Duration life = 1s * granted["expires_in"].count().value_or(1800);
  co_return Perishable<Secret>{token, life * 4 / 5, life};
}

}  // namespace breakeven::connectors

#include "connectors/snowflake/sql_api.hpp"

#include <fmt/core.h>

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "connectors/common/retry.hpp"
#include "connectors/json/write.hpp"
#include "connectors/snowflake/result.hpp"
#include "connectors/snowflake/sql.hpp"

namespace breakeven::connectors {
namespace {

constexpr std::size_t largest_partition = 128 << 20;
// Snowflake may refuse a JWT that is over a minute old.
constexpr Duration token_life = 30s;

// Snowflake holds a request for up to 45 s. A short call leaves itself time for another attempt.
Duration patience(const Call& call) { return std::clamp<Duration>(call.remaining() / 2, 8s, 60s); }

std::string statement_body(const SnowflakeAccount& account, const SqlStatement& statement,
                           Duration limit) {
  // With this timeout, Snowflake itself cancels what nobody waits for. 0 would mean a week.
  boost::json::object body{{"statement", statement.text},
                           {"timeout", std::max<Duration::rep>((limit + 999ms) / 1s, 1)}};
  body["parameters"].emplace_object()["query_tag"] = own_query_tag;
  if (!account.role.empty()) body["role"] = stored_name(account.role);
  if (!statement.warehouse.empty()) body["warehouse"] = statement.warehouse;
  return to_json(body);
}

}  // namespace

Fallible<Done> SqlApi::run(const Call& call, const SqlStatement& statement, const RowSink& sink,
                           Effect effect) {
  Outcome<http::ClientReply> reply = co_await submit(call, statement, effect);
  if (reply && reply->status == 202) {
    const Outcome<std::string> handle = pending_handle(reply->body);
    if (!handle) co_return handle.error();
    reply = co_await await_result(call, *handle);
  }
  for (ResultReader result;;) {
    if (!reply) co_return reply.error();
    if (reply->status != 200) co_return snowflake_failure(*reply);
    const Outcome<Done> read = result.read(std::exchange(reply->body, {}), sink);
    if (!read || result.complete()) co_return read;
    const std::string path = fmt::format("/{}?partition={}", http::percent_encode(result.handle()),
                                         result.next_partition());
    reply = co_await get(call, path);
  }
}

Fallible<http::ClientReply> SqlApi::submit(const Call& call, const SqlStatement& statement,
                                           Effect effect) {
  const std::string path = "?requestId=" + to_string(boost::uuids::random_generator()());
  const Duration limit = effect == Effect::write ? write_attempt_limit : call.remaining();
  const std::string body = statement_body(account_, statement, limit);
  // With the same id and retry=true, a statement that has succeeded does not run again.
  const Attempt attempt = [&](int earlier) {
    const std::string url = url_of(earlier > 0 ? path + "&retry=true" : path);
    return send(call, {.method = "POST", .url = url, .body = body}, effect);
  };
  co_return co_await with_retries(call, attempt);
}

Fallible<http::ClientReply> SqlApi::await_result(const Call& call, const std::string& handle) {
  const std::string path = "/" + http::percent_encode(handle);
  for (Duration pause = 20ms; pause < call.remaining(); pause = std::min(pause * 3 / 2, 2000ms)) {
    co_await call.sleep(pause);
    Outcome<http::ClientReply> reply = co_await get(call, path);
    const bool pending = reply ? reply->status == 202 : is_transient(reply.error());
    if (!pending) co_return reply;
  }
  co_return Failure{Fault::unknown_outcome, "Snowflake did not finish the statement in time"};
}

Fallible<http::ClientReply> SqlApi::get(const Call& call, const std::string& path) {
  const Attempt attempt = [&](int) { return send(call, {.url = url_of(path)}, Effect::read); };
  co_return co_await with_retries(call, attempt);
}

Fallible<http::ClientReply> SqlApi::send(const Call& call, http::ClientRequest request,
                                         Effect effect) {
  const Outcome<SnowflakeToken> signed_in = token();
  if (!signed_in) co_return signed_in.error();
  request.bearer = signed_in->bearer;
  request.headers.emplace_back("X-Snowflake-Authorization-Token-Type", signed_in->type);
  request.headers.emplace_back("Content-Type", "application/json");
  request.headers.emplace_back("Accept", "application/json");
  request.ca_file = account_.ca_file;
  request.max_reply = largest_partition;
  request.timeout = patience(call);

  Outcome<http::ClientReply> reply = co_await call.send(std::move(request), effect);
  if (!reply) co_return failure_of("Snowflake", reply.error());
  // 408 is the statement's own end, which no retry of this request can change.
  if (reply->ok() || reply->status == 408) co_return reply;
  const Failure failure = snowflake_failure(*reply);
  if (failure.fault != Fault::unauthorized) co_return failure;
  token_.reset();
  co_return with_fix(failure, "the sign-in was refused: " + signed_in->hint);
}

std::string SqlApi::url_of(std::string_view path) const {
  return http::join_url(snowflake_url(account_), "/api/v2/statements").append(path);
}

Outcome<SnowflakeToken> SqlApi::token() {
  const WallTime now = real_now().wall;
  if (token_ && now >= token_made_ && now < token_made_ + token_life) return *token_;
  Outcome<SnowflakeToken> made = make_token(account_, now);
  if (made) {
    token_ = *made;
    token_made_ = now;
  }
  return made;
}

}  // namespace breakeven::connectors

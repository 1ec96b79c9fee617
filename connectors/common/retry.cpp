#include "connectors/common/retry.hpp"

#include <fmt/core.h>

#include <random>

#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

Duration backoff(int attempts_made, const Failure& failure) {
  thread_local std::minstd_rand random(std::random_device{}());
  const Duration first = failure.fault == Fault::throttled ? 500ms : 100ms;
  const Duration ceiling = first * (1 << (attempts_made - 1));
  const Duration jitter(std::uniform_int_distribution<Duration::rep>(0, ceiling.count())(random));
  return failure.retry_after.value_or(Duration{}) + jitter;
}

Fault fault_of_status(int status) {
  if (status == 401) return Fault::unauthorized;
  if (status == 403) return Fault::denied;
  if (status == 404) return Fault::not_found;
  if (status == 429) return Fault::throttled;
  return status == 408 || status >= 500 ? Fault::unknown_outcome : Fault::rejected;
}

// The member in which Kubernetes, Prometheus or Matillion explains an error.
std::string explanation_in(const http::ClientReply& reply) {
  const auto body = parse_reply("", reply.body);
  if (!body) return {};
  for (const std::string_view key : {"detail", "message", "error", "msg", "title"}) {
    if (std::string text = Json(*body)[key].string(); !text.empty()) return text;
  }
  return {};
}

}  // namespace

bool is_transient(const Failure& failure) {
  return failure.fault == Fault::unreachable || failure.fault == Fault::unknown_outcome ||
         failure.fault == Fault::throttled;
}

Fallible<http::ClientReply> with_retries(const Call& call, const Attempt& attempt) {
  constexpr int most_attempts = 3;
  constexpr Duration shortest_attempt = 500ms;
  bool renewed = false;
  for (int made = 1;; ++made) {
    Outcome<http::ClientReply> reply = co_await attempt(made - 1);
    if (reply || made == most_attempts) co_return reply;
    const Failure& failure = reply.error();
    const bool renew = failure.fault == Fault::unauthorized && !std::exchange(renewed, true);
    const Duration wait = renew ? Duration{} : backoff(made, failure);
    if (!renew && !is_transient(failure)) co_return reply;
    if (wait + shortest_attempt > call.remaining()) co_return reply;
    co_await call.sleep(wait);
  }
}

Fallible<boost::json::value> json_with_retries(const Call& call, std::string_view service,
                                               const Attempt& attempt) {
  const Outcome<http::ClientReply> reply = co_await with_retries(call, attempt);
  if (!reply) co_return reply.error();
  co_return parse_reply(service, reply->body);
}

Failure failure_of(std::string_view service, const http::ClientReply& reply,
                   std::string_view detail) {
  Failure failure{fault_of_status(reply.status),
                  fmt::format("{} answered HTTP {}", service, reply.status), reply.retry_after};
  if (failure.fault == Fault::unauthorized) return with_fix(failure, "check the credentials");
  if (!detail.empty()) failure.message += ": " + excerpt(detail);
  return failure;
}

Failure failure_of(std::string_view service, Failure failure) {
  failure.message = fmt::format("{}: {}", service, failure.message);
  return failure;
}

Fallible<http::ClientReply> send_expecting_ok(const Call& call, std::string_view service,
                                              http::ClientRequest request, Effect effect) {
  Outcome<http::ClientReply> reply = co_await call.send(std::move(request), effect);
  if (!reply) co_return failure_of(service, reply.error());
  if (!reply->ok()) co_return failure_of(service, *reply, explanation_in(*reply));
  co_return reply;
}

Failure with_fix(Failure failure, std::string_view fix) {
  failure.message.append("; ").append(fix);
  return failure;
}

}  // namespace breakeven::connectors

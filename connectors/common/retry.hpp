#pragma once

#include <functional>
#include <string_view>

#include "connectors/common/call.hpp"
#include "connectors/json/read.hpp"

namespace breakeven::connectors {

// Whether the same request may work a moment later.
bool is_transient(const Failure& failure);

// Gets the number of attempts before it.
using Attempt = std::function<Fallible<http::ClientReply>(int)>;

// Three attempts at most, with jittered waits that fit the deadline. An `unauthorized` attempt is
// made once more, so it should drop the credentials that it used.
Fallible<http::ClientReply> with_retries(const Call& call, const Attempt& attempt);
// The same, with the reply parsed.
Fallible<boost::json::value> json_with_retries(const Call& call, std::string_view service,
                                               const Attempt& attempt);

// What an HTTP status usually means. `detail` is left out of a 401, which may echo a credential.
Failure failure_of(std::string_view service, const http::ClientReply& reply,
                   std::string_view detail = {});
// Names the service in a failure of the connection.
Failure failure_of(std::string_view service, Failure failure);

// One attempt, which fails unless it gets a 2xx.
Fallible<http::ClientReply> send_expecting_ok(const Call& call, std::string_view service,
                                              http::ClientRequest request,
                                              Effect effect = Effect::read);

// Adds what to do about it.
Failure with_fix(Failure failure, std::string_view fix);

template <class T>
Outcome<Done> without_value(const Outcome<T>& outcome) {
  if (!outcome) return outcome.error();
  return Done{};
}

}  // namespace breakeven::connectors

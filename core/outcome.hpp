#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "core/time.hpp"

namespace breakeven {

enum class Fault : std::uint8_t {
  unreachable,      // The request never arrived, or the service is down.
  unknown_outcome,  // It may have taken effect: observe, then decide again.
  throttled,
  unauthorized,  // The credentials are wrong or have expired.
  denied,        // A privilege is missing.
  not_found,
  rejected,   // The service understood and said no.
  malformed,  // The reply cannot be read.
  already_suspended,
  already_running,  // Only inside the connector, which answers Done.
  blocked_by_monitor,
  deployment_blocked,
  withheld  // Never sent: the store failed or leadership was lost.
};

// `message` is shown to people, so it says what to do and holds no secret.
struct Failure {
  Fault fault = Fault::rejected;
  std::string message;
  std::optional<Duration> retry_after;
};

// A value, or why there is none.
template <class T, class Error = Failure>
class [[nodiscard]] Outcome {
 public:
  Outcome(T value) : held_(std::in_place_index<0>, std::move(value)) {}
  Outcome(Error error) : held_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return held_.index() == 0; }
  T& operator*() { return std::get<0>(held_); }
  const T& operator*() const { return std::get<0>(held_); }
  T* operator->() { return &**this; }
  const T* operator->() const { return &**this; }
  [[nodiscard]] const Error& error() const { return std::get<1>(held_); }

 private:
  std::variant<T, Error> held_;
};

struct Done {};

// Joins lambdas for std::visit.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Match(Cases...) -> Match<Cases...>;

}  // namespace breakeven

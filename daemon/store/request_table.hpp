#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/time.hpp"

// The request table, through which a standby relays API requests to the leader.

namespace breakeven::store {

class Connection;

using Epoch = std::int64_t;

struct RelayedMessage {
  std::string origin;  // The standby that sent the request.
  std::int64_t serial = 0;
  std::string text;
};

struct Delivery {
  enum class Kind : std::uint8_t {
    answered,
    untouched,  // No leader took it in time, and none will.
    unknown     // A leader may have taken it.
  };
  std::int64_t serial = 0;
  Kind kind = Kind::unknown;
  std::string answer;
};

void post_request(Connection& database, const RelayedMessage& request, Duration patience);

// The waiting requests, in order. Each is given out once, and only to the current leader.
std::vector<RelayedMessage> claim_requests(Connection& database, Epoch epoch);

void post_answer(Connection& database, const RelayedMessage& answer);

// Removes and returns the requests of `origin` that were answered or never will be.
std::vector<Delivery> collect_answers(Connection& database, const std::string& origin);

// Removes old requests that their host never collected.
void trim_requests(Connection& database);

}  // namespace breakeven::store

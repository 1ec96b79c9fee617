#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "core/command.hpp"
#include "daemon/loop/clock.hpp"

namespace breakeven {

// Limits the statements about single warehouses that are under way at once. Without it, a start or
// a restore on a large account would open a connection for every warehouse.
class Outbox {
 public:
  static constexpr int most_at_once = 32;
  // After this, the reading behind a statement is old, and the engine should decide again.
  static constexpr Duration longest_wait = 2s;

  // A resume is not, since work waits for it and slow statements can fill every place.
  static bool is_limited(const Action& action);

  void add(Command command, Clock::Real::time_point now);
  // Removes what has waited too long, as results for the engine.
  std::vector<Result> expire(Clock::Real::time_point now);
  // The newest, if there is room: an override never waits behind a backlog.
  std::optional<Command> next();
  void finished() { --under_way_; }

 private:
  struct Waiting {
    Command command;
    Clock::Real::time_point since;
  };
  std::deque<Waiting> waiting_;
  int under_way_ = 0;
};

}  // namespace breakeven

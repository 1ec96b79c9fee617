#pragma once

#include <cstdint>
#include <vector>

#include "simulation/work.hpp"

namespace breakeven::sim {

// Generated load that arrives in bursts. With a burst of one, it is a steady trickle.
struct Traffic {
  Duration gap = 1min;   // Between bursts, on average.
  bool regular = false;  // Bursts come on the clock, as a scheduler's do.
  CountRange burst{1, 1};
  Duration within_burst{};  // Between the items of a burst, on average.
  Duration runtime = 10s;   // The median.
  double spread = 0.5;      // See Random::around.
  // Outside these hours of the UTC day, only a share of the bursts come.
  CountRange busy_hours{0, 23};
  double quiet_share = 0;
};

// Endless, unless `until` is given.
Stream<Task> tasks_of(const Traffic& traffic, std::uint64_t seed, WallTime from,
                      WallTime until = end_of_time);

// Each task becomes a statement that scales as `shape` does.
Stream<Statement> statements_of(Stream<Task> tasks, const Work& shape, std::uint32_t label = 0);

// Each task becomes a run of one of the `known` statements, picked at random, as a dashboard's
// tiles are. Its time is that statement's, within `spread`, and history shows which it was.
Stream<Statement> repeats_of(Stream<Task> tasks, std::vector<Work> known, std::uint64_t seed,
                             double spread = 0.1, std::uint32_t label = 0);

}  // namespace breakeven::sim

#pragma once

#include <optional>

#include "core/break_even.hpp"
#include "core/command.hpp"
#include "core/decision.hpp"

namespace breakeven::warehouse {

// Statements that one cluster runs at once, by Snowflake's default.
inline constexpr int cluster_slots = 8;

// A reading that has all that decisions need.
struct Observation {
  Now at;
  WarehouseState state = WarehouseState::suspended;
  Size size = Size::xsmall;
  int clusters = 0;  // Started.
  int running = 0;
  int queued = 0;
  bool quiescing = false;
  std::optional<SteadyTime> resumed;
  std::optional<WallTime> resumed_on;  // By Snowflake's clock, which a jump of ours does not move.

  [[nodiscard]] bool up() const { return state != WarehouseState::suspended; }
  [[nodiscard]] bool busy() const {
    return running + queued > 0 || state == WarehouseState::resuming;
  }
  // Statements that wait for a slot, not for compute that is starting.
  [[nodiscard]] int backlog() const { return running > 0 ? queued : 0; }
};

// None if the reading lacks something.
std::optional<Observation> observation_of(const WarehouseReading& reading, Now now);

// Whether there is a range, and it leaves a choice.
template <class T>
bool is_open(const std::optional<Range<T>>& range) {
  return range && range->min < range->max;
}

// What a warehouse may be and what it costs, from its config and its hardware.
struct Terms {
  Size rest = Size::xsmall;
  std::optional<SizeRange> sizes;
  std::optional<CountRange> clusters;
  Prices prices;

  [[nodiscard]] CreditsPerHour rate(Size size) const { return prices.per_node * nodes_of(size); }
};

}  // namespace breakeven::warehouse

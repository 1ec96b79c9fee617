#pragma once

#include <optional>

#include "controllers/runner/arbiter.hpp"
#include "controllers/runner/pool.hpp"

namespace breakeven::runner {

// All that is known of a runner at one moment, for the parts that act on the arbiter's choice.
struct Situation {
  Now now;
  const RunnerSettings& settings;
  const Pool& pool;
  const Choice& choice;

  std::optional<int> count;
  std::optional<int> highest_count;  // Including writes that were not seen to land.
  bool readable = true;              // The last reading is good enough to act on.
  std::optional<Why> unreadable;     // Set once polls fail, or the last reading is old.
  bool warming_up = false;           // The daemon has only just started.

  bool writing = false;
  SteadyTime settled_at = long_ago;  // Of our last write.
  bool dry_run = false;
  std::optional<Why> frozen;   // Set if a freeze holds this choice back.
  std::optional<Why> contest;  // Set while another writer keeps undoing an override.
  bool store_works = true;
  bool stopping = false;
  bool leased = false;

  std::optional<SteadyTime> our_pause;  // When it began.
  bool scaling_in = false;
  SteadyTime next_scale_in = long_ago;   // Automatic ones are batched.
  SteadyTime scale_in_retry = long_ago;  // After one that failed.

  [[nodiscard]] int wanted() const { return choice.wanted.value; }
  [[nodiscard]] bool paused_by_others() const { return pool.paused() && !our_pause; }
  // The last reading was asked for after our last write had settled.
  [[nodiscard]] bool confirmed() const {
    return !writing && pool.seen() && pool.asked() >= settled_at;
  }
  // A write for this choice would be printed, not sent.
  [[nodiscard]] bool prints() const { return dry_run && choice.source != Source::undo; }
};

}  // namespace breakeven::runner

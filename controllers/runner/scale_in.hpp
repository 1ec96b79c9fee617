#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "controllers/runner/victims.hpp"

namespace breakeven::runner {

// How long Matillion or a platform may take to act on a command that it has accepted.
inline constexpr Duration command_lag = 5s;
// How long a request that got no answer may still take to arrive.
inline constexpr Duration late_arrival = 30s;

// A scale-in under way: protect the keepers, pause, confirm that the victims are idle, lower the
// count, see them stop. It is stored before each write.
struct ScaleIn {
  Cut cut;
  WallTime began;
  bool lowered = false;  // The count may have been written.

  // The rest is not stored.
  SteadyTime started = long_ago;
  Ids keepers;  // Those that we have protected.
  int protections = 0;
  SteadyTime paused_seen = never;
  SteadyTime gone_seen = never;  // When the victims were first shown as stopping.
  bool inherited = false;        // From before a restart.

  static void fields(auto& self, auto& field) {
    field("cut", self.cut);
    field("began", self.began);
    field("lowered", self.lowered);
  }
};

// A pause of ours. It is stored before it is sent, and kept until the runner is seen to run again.
struct Pause {
  std::string agent;
  WallTime began;

  // The rest is not stored.
  SteadyTime started = long_ago;
  SteadyTime lands_by = long_ago;  // A request that timed out may still arrive until then.
  SteadyTime resumed = never;      // When Matillion accepted the resume.
  bool seen = false;               // A reading has shown it in force.
  int resumes = 0;
  bool alerted = false;

  static void fields(auto& self, auto& field) {
    field("agent", self.agent);
    field("began", self.began);
  }
};

}  // namespace breakeven::runner

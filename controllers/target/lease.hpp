#pragma once

#include <string>
#include <vector>

#include "core/request.hpp"

namespace breakeven {

// Clients give up after 30 s of silence.
inline constexpr Duration lease_answer_limit = 25s;

// Starts the id of a lease that the daemon takes itself.
inline constexpr std::string_view own_lease_prefix = "breakeven.";

struct Lease {
  // The daemon takes leases of its own for jobs that take none.
  enum class Origin : std::uint8_t { caller, predicted, matillion };

  std::string id;
  std::string owner;
  LeaseTerms terms;
  Origin origin = Origin::caller;
  WallTime taken;
  bool dry_run = false;
  bool granted = false;
  bool ready = false;
  std::optional<Size> size;  // What a warehouse planned for it.
  bool heavy = false;        // Long enough for other settings to be worth changing.
  bool alone = false;        // No other work was running when it came.

  // The rest is not stored.
  Why why;  // None until its target has planned for it.
  SteadyTime asked;
  SteadyTime began;  // The grant.
  SteadyTime expires = never;
  std::vector<RequestId> waiting;
  std::uint64_t seen_from_poll = 0;  // The first poll sent after it came.
  std::optional<Size> ran_at;        // Set for as long as its run can teach a curve.
  Duration shared_for{};             // With another lease.
  Duration resized_for{};            // At a size other than `ran_at`.

  static void fields(auto& self, auto& field) {
    field("id", self.id);
    field("owner", self.owner);
    field("terms", self.terms);
    field("origin", self.origin);
    field("taken", self.taken);
    field("dry_run", self.dry_run);
    field("granted", self.granted);
    field("ready", self.ready);
    field("size", self.size);
    field("heavy", self.heavy);
    field("alone", self.alone);
  }
};

}  // namespace breakeven

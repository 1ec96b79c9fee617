#pragma once

#include <optional>
#include <vector>

#include "controllers/runner/situation.hpp"
#include "controllers/target/target.hpp"

// How far a runner is from rest, and from what it needs.
namespace breakeven::runner {

// What the daemon may have left behind, beyond what a Situation shows.
struct Traces {
  std::optional<int> count_may_become;  // Through a write that got no answer.
  bool pause_alerted = false;
  bool undo_due = false;  // It is in dry run, and was live before.
  bool store_lost = false;
  bool write_failing = false;
};

// Each way in which it is not seen to be at its minimum, running and unprotected.
std::vector<Unrest> unrest_of(const Situation& situation, const Traces& traces);

// Whether a reading shows that nothing is left which waiting could bring to the arbiter's choice.
bool nothing_to_undo(const Situation& situation, const Traces& traces);

// The instances above need that `why` keeps.
Excess excess_of(const Situation& situation, const Why& why, std::string_view way_out);

}  // namespace breakeven::runner

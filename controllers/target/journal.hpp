#pragma once

#include <string>

#include "controllers/target/tick.hpp"

namespace breakeven {

// What a target says: entries in the journal, and the reason that status gives for its state.
class Journal {
 public:
  Journal(std::string target, WallTime now);

  // Something happened. The same entry twice in one instant is logged once.
  void log(Tick& tick, const Why& why);

  // Sets the reason for the state, and logs it if the state is new.
  void explain(Tick& tick, Why why);
  // Likewise, but going from one routine state to another is not logged.
  void explain_routine(Tick& tick, Why why);
  // For a reason that has been logged already.
  void explain_quietly(Tick& tick, Why why);

  [[nodiscard]] const Why& why() const { return why_; }
  [[nodiscard]] Decision decision() const { return decision_of(since_, target_, why_); }

 private:
  std::string target_;
  Why why_;
  WallTime since_;
  const Reason* logged_state_ = nullptr;  // Null for a routine one.
  Why last_entry_;
  SteadyTime last_entry_at_ = long_ago;
};

}  // namespace breakeven

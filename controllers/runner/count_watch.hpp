#pragma once

#include <optional>
#include <utility>

#include "controllers/runner/proposal.hpp"

namespace breakeven::runner {

// Knows the platform's desired count, and tells other writers' changes from our own.
class CountWatch {
 public:
  struct State {
    std::optional<int> count;
    std::optional<int> asked;  // A write of ours that may yet land.
    bool zeroed = false;       // By someone else.
    WallTime raised_until;
    int raised_to = 0;
    WallTime corrected_until;  // A second cut before this time is a fight.
    WallTime yielded_until;
    int yielded_to = 0;

    bool operator==(const State&) const = default;
    static void fields(auto& self, auto& field) {
      field("count", self.count);
      field("asked", self.asked);
      field("zeroed", self.zeroed);
      field("raised_until", self.raised_until);
      field("raised_to", self.raised_to);
      field("corrected_until", self.corrected_until);
      field("yielded_until", self.yielded_until);
      field("yielded_to", self.yielded_to);
    }
  };

  [[nodiscard]] const State& state() const { return state_; }
  void restore(const State& state) { state_ = state; }
  [[nodiscard]] std::optional<int> count() const { return state_.count; }

  void on_asked(int count);
  void on_settled(SteadyTime now, bool accepted);
  // Returns the outside change, if the reading shows one. `need` is what the work asks for.
  std::optional<Why> observe(Now now, SteadyTime asked, int count, int need, int minimum);
  // Takes the count as it is, with no claim about who set it.
  void adopt(int count, int minimum);
  // A person has set the count through us, which ends every truce.
  void overrule();

  // Set while the count is not ours to change at all.
  [[nodiscard]] std::optional<Proposal> hands_off(WallTime now, int minimum) const;
  // An outside increase stops a scale-in, but is never a count for us to write back.
  [[nodiscard]] std::optional<Proposal> raised(WallTime now, int maximum) const;

 private:
  State state_;
  SteadyTime settled_ = long_ago;
  CountRange echoes_;  // What a reading may still show, as ECS is eventually consistent.
  SteadyTime echoes_until_ = long_ago;
};

}  // namespace breakeven::runner

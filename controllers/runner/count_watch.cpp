#include "controllers/runner/count_watch.hpp"

#include "core/reasons/runner.hpp"

namespace breakeven::runner {
namespace {

constexpr Duration truce = 1h;
constexpr Duration echo_time = 15s;

// A wall clock that jumps back must not stretch a truce.
bool truce_holds(WallTime now, WallTime until) { return now < until && until <= now + 2 * truce; }

}  // namespace

void CountWatch::on_asked(int count) {
  state_.asked = count;
  if (count < state_.raised_to) state_.raised_until = {};
  settled_ = never;
}

void CountWatch::on_settled(SteadyTime now, bool accepted) {
  settled_ = now;
  if (!accepted || !state_.asked) return;
  const int before = state_.count.value_or(*state_.asked);
  if (now >= echoes_until_) echoes_ = {before, before};
  echoes_ = {std::min(echoes_.min, before), std::max(echoes_.max, before)};
  echoes_until_ = now + echo_time;
  state_.count = std::exchange(state_.asked, std::nullopt);
  state_.zeroed = false;
}

std::optional<Why> CountWatch::observe(Now now, SteadyTime asked, int count, int need,
                                       int minimum) {
  if (!state_.count) adopt(count, minimum);
  if (asked < settled_ || count == state_.count) return {};
  if (asked < echoes_until_ && echoes_.contains(count)) return {};
  const int before = *std::exchange(state_.count, count);
  const bool ours = std::exchange(state_.asked, std::nullopt) == count;
  state_.zeroed = count == 0 && !ours;
  if (ours) return {};

  const bool fought = truce_holds(now.wall, state_.corrected_until);
  state_.raised_to = state_.yielded_to = count;
  state_.raised_until = count > before ? now.wall + truce : WallTime{};
  if (count > before) {
    state_.yielded_until = {};
  } else if (count > 0 && count < need) {
    state_.corrected_until = now.wall + truce;
    if (fought) state_.yielded_until = now.wall + truce;
  }
  return Why{&reason::count_changed_outside, {{"from", before}, {"to", count}}};
}

void CountWatch::adopt(int count, int minimum) {
  state_ = {.count = count, .zeroed = count == 0 && minimum > 0};
}

void CountWatch::overrule() { state_ = {.count = state_.count, .asked = state_.asked}; }

std::optional<Proposal> CountWatch::hands_off(WallTime now, int minimum) const {
  if (state_.zeroed) return Proposal{0, {&reason::count_zero_outside}};
  if (!state_.count || !truce_holds(now, state_.yielded_until)) return {};
  // It differs from theirs only while we drain instances that their count would have killed.
  const int count = std::min(*state_.count, std::max(state_.yielded_to, minimum));
  return Proposal{count,
                  {&reason::count_yielded, {{"count", count}, {"until", state_.yielded_until}}}};
}

std::optional<Proposal> CountWatch::raised(WallTime now, int maximum) const {
  if (!state_.count || !truce_holds(now, state_.raised_until)) return {};
  const int count =
      state_.raised_to > maximum ? *state_.count : std::min(state_.raised_to, *state_.count);
  return Proposal{
      count, {&reason::count_raised_outside, {{"count", count}, {"until", state_.raised_until}}}};
}

}  // namespace breakeven::runner

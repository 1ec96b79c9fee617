#include "controllers/target/journal.hpp"

#include <utility>

#include "core/reasons/target.hpp"

namespace breakeven {

Journal::Journal(std::string target, WallTime now)
    : target_(std::move(target)), why_{&reason::starting}, since_(now) {}

void Journal::log(Tick& tick, const Why& why) {
  if (last_entry_at_ == tick.now.steady && last_entry_ == why) return;
  last_entry_ = why;
  last_entry_at_ = tick.now.steady;
  tick.gate.journal(tick.now.wall, target_, why);
}

void Journal::explain(Tick& tick, Why why) {
  if (std::exchange(logged_state_, why.reason) != why.reason && why.reason != why_.reason)
    log(tick, why);
  explain_quietly(tick, std::move(why));
}

void Journal::explain_routine(Tick& tick, Why why) {
  if (std::exchange(logged_state_, nullptr) != nullptr) log(tick, why);
  explain_quietly(tick, std::move(why));
}

void Journal::explain_quietly(Tick& tick, Why why) {
  if (why.reason != why_.reason) since_ = tick.now.wall;
  why_ = std::move(why);
}

}  // namespace breakeven

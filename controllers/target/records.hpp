#pragma once

#include <set>
#include <string>
#include <utility>

#include "controllers/target/tick.hpp"

namespace breakeven {

// One target's records in the store.
class Records {
 public:
  explicit Records(std::string target) : target_(std::move(target)) {}

  void loaded(const Record& record) { saved_.emplace(record.kind, record.key); }

  void save(Tick& tick, std::string kind, std::string key, Fields fields) {
    saved_.emplace(kind, key);
    tick.gate.store({.kind = std::move(kind),
                     .target = target_,
                     .key = std::move(key),
                     .fields = std::move(fields)});
  }

  void erase(Tick& tick, std::string kind, std::string key) {
    if (saved_.erase({kind, key}) > 0) tick.gate.store({std::move(kind), target_, std::move(key)});
  }

  // Erases each record whose kind `chosen` picks.
  void erase_kinds(Tick& tick, const auto& chosen) {
    for (const auto& [kind, key] : std::set(saved_)) {
      if (chosen(kind)) erase(tick, kind, key);
    }
  }

 private:
  std::string target_;
  std::set<std::pair<std::string, std::string>> saved_;
};

// Stores are aligned to this beat, so that one commit serves every meter and budget. It bounds the
// spend that a crash can lose.
inline bool spend_save_due(SteadyTime last, SteadyTime now) {
  return last.time_since_epoch() / 20s != now.time_since_epoch() / 20s;
}

}  // namespace breakeven

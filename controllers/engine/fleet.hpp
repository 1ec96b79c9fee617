#pragma once

#include <map>
#include <memory>
#include <set>

#include "controllers/budget/treasury.hpp"
#include "controllers/engine/target.hpp"
#include "controllers/runner/pause_quota.hpp"
#include "controllers/warehouse/account.hpp"

namespace breakeven {

// Every target, and when each is next due. A step touches only those that are.
class Fleet {
 public:
  // Builds the configured targets, and those that are in the store but have left the config.
  Fleet(Turn& turn, std::vector<Record> records);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  void reconfigure(Turn& turn);
  void on_result(Turn& turn, const Errand& errand, Answer& answer);
  // Returns when to step again.
  SteadyTime step(Turn& turn);

  // By its exact name, else by the only one that differs just in case.
  [[nodiscard]] Target* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Target*>& targets() const { return targets_; }
  [[nodiscard]] const Treasury& treasury() const { return treasury_; }
  // It will step in this turn.
  void touch(const Target& target);
  void touch_all();

 private:
  struct Slot {
    std::unique_ptr<Target> target;
    SteadyTime wake = never;
    bool touched = false;
  };

  void configure(Turn& turn);
  template <class Kind, class... Arguments>
  Kind& ensure(Turn& turn, const std::string& name, Arguments&... arguments);
  void list_targets(Turn& turn);
  void touch(Slot& slot);
  bool step_slot(Turn& turn, Slot& slot);

  warehouse::Account account_;
  Treasury treasury_;
  runner::PauseQuota pause_quota_;
  std::map<std::string, Slot, std::less<>> slots_;
  std::vector<Target*> targets_;
  std::vector<Slot*> warehouse_slots_;
  std::vector<Slot*> touched_;
  std::set<std::pair<SteadyTime, std::string_view>> agenda_;
};

}  // namespace breakeven

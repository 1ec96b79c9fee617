#pragma once

#include <map>
#include <memory>
#include <set>

#include "controllers/budget/budgets.hpp"
#include "controllers/runner/pause_quota.hpp"
#include "controllers/target/target.hpp"
#include "controllers/warehouse/account.hpp"

namespace breakeven {

// Every target, and when each is next due. A step touches only those that are.
class Targets {
 public:
  // Builds the configured targets, and those that are in the store but have left the config.
  Targets(Tick& tick, std::vector<Record> records);
  Targets(const Targets&) = delete;
  Targets& operator=(const Targets&) = delete;

  void reconfigure(Tick& tick);
  void on_result(Tick& tick, const SentCommand& sent, Answer& answer);
  // Returns when to step again.
  SteadyTime step(Tick& tick);

  // By its exact name, else by the only one that differs just in case.
  [[nodiscard]] Target* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Target*>& all() const { return targets_; }
  [[nodiscard]] const Budgets& budgets() const { return budgets_; }
  // It will step in this turn.
  void touch(const Target& target);
  void touch_all();

 private:
  struct Slot {
    std::unique_ptr<Target> target;
    SteadyTime wake = never;
    bool touched = false;
  };

  void configure(Tick& tick);
  template <class Kind, class... Arguments>
  Kind& ensure(Tick& tick, const std::string& name, Arguments&... arguments);
  void list_targets(Tick& tick);
  void touch(Slot& slot);
  bool step_slot(Tick& tick, Slot& slot);

  warehouse::Account account_;
  Budgets budgets_;
  runner::PauseQuota pause_quota_;
  std::map<std::string, Slot, std::less<>> slots_;
  std::vector<Target*> targets_;
  std::vector<Slot*> warehouse_slots_;
  std::vector<Slot*> touched_;
  std::set<std::pair<SteadyTime, std::string_view>> agenda_;
};

}  // namespace breakeven

#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "controllers/budget/budget.hpp"
#include "controllers/budget/monitor_watch.hpp"
#include "controllers/warehouse/warehouse.hpp"

namespace breakeven {

// Every budget and resource monitor: it feeds them the warehouses' meters and Snowflake's figures,
// stores them, and passes their restraint on to the warehouses.
class Budgets {
 public:
  void load(std::span<const Record> records);
  // Call it whenever the config or the set of warehouses changes.
  void configure(Tick& tick, const std::vector<Warehouse*>& warehouses);
  // Sees the answer to every read of the whole account, after the warehouses have.
  void on_result(Tick& tick, const Action& action, const Answer& answer);
  // Returns the warehouses whose Restraint has changed, which must step.
  std::vector<Warehouse*> step(Tick& tick);
  [[nodiscard]] SteadyTime wake() const { return entries_.empty() ? never : next_review_; }
  [[nodiscard]] std::vector<BudgetStatus> statuses(WallTime now) const;

 private:
  struct Member {
    Warehouse* warehouse;
    Credits counted;  // Its meter, when last looked at.
    Restraint restraint = Restraint::none;
  };
  struct Entry {
    BudgetSettings settings;
    budget::Budget budget;
    std::vector<Member*> members;
    bool changed = false;
    SteadyTime saved = long_ago;

    // The names by which Snowflake knows its members.
    [[nodiscard]] std::set<std::string> stored_names() const;
  };

  // treasury.cpp
  void review(Tick& tick, Entry& entry);
  std::vector<Warehouse*> share_restraint();

  // treasury_reads.cpp
  void read_monitors(Tick& tick, const std::vector<WarehouseReading>& account);
  void on_monitors(Tick& tick, const std::vector<MonitorReading>& monitors);
  void watch_monitor(Tick& tick, const MonitorReading& monitor, const std::string& warehouses);
  [[nodiscard]] std::string warehouses_under(const MonitorReading& monitor) const;
  void read_metering(Tick& tick);
  void on_metering(Tick& tick, WallTime since, const Answer& answer);

  std::map<std::string, Member> members_;  // Every configured warehouse.
  std::map<std::string, Entry> entries_;
  SteadyTime next_review_ = long_ago;

  std::map<std::string, budget::MonitorWatch> watches_;
  // The warehouses attached to each monitor, managed or not, when monitors were last asked for.
  std::map<std::string, std::vector<std::string>> attached_;
  SteadyTime monitors_due_ = long_ago;
  SteadyTime metering_due_ = long_ago;
  Backoff metering_backoff_{30min, 24h};
};

}  // namespace breakeven

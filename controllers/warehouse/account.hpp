#pragma once

#include <vector>

#include "controllers/warehouse/warehouse.hpp"

namespace breakeven::warehouse {

// The reads that serve all warehouses at once: SHOW WAREHOUSES, SHOW TASKS and Matillion's jobs.
class Account {
 public:
  PollPlan& polls() { return polls_; }
  void set_warehouses(std::vector<Warehouse*> warehouses);
  [[nodiscard]] const std::vector<Warehouse*>& warehouses() const { return warehouses_; }

  // Returns false for an answer that is not its own. After any other, every warehouse must step.
  bool on_result(Tick& tick, const Action& action, Answer& answer);
  // Returns when to step again.
  SteadyTime step(Tick& tick);

 private:
  // A read that comes round again some time after its answer.
  struct Round {
    Backoff backoff;
    SteadyTime due = long_ago;

    SteadyTime send_if_due(Tick& tick, const Action& action);
    void answered(SteadyTime now, const Answer& answer, Duration period);
  };

  void share_readings(Tick& tick, const std::vector<WarehouseReading>& readings);
  void share_tasks(Tick& tick, const std::vector<TaskRun>& tasks);

  std::vector<Warehouse*> warehouses_;
  // Where each stored name goes, and whether the config spells it exactly.
  std::unordered_map<std::string, std::pair<std::size_t, bool>> places_;
  PollPlan polls_;
  SteadyTime last_poll_ = long_ago;
  Round show_{{1s, 30s}};
  Round tasks_{{15min, 6h}};
  Round jobs_{{15s, 2min}};
  bool wants_tasks_ = false;
  bool wants_jobs_ = false;
};

}  // namespace breakeven::warehouse

#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "controllers/target/tick.hpp"
#include "controllers/warehouse/account_state.hpp"
#include "controllers/warehouse/history/history_reads.hpp"
#include "core/backoff.hpp"

namespace breakeven::warehouse {

class Warehouse;

// The reads that serve all warehouses at once: SHOW WAREHOUSES, SHOW TASKS, query history and
// Matillion's jobs.
class Account {
 public:
  AccountState& shared() { return shared_; }
  void set_warehouses(std::vector<Warehouse*> warehouses);
  [[nodiscard]] const std::vector<Warehouse*>& warehouses() const { return warehouses_; }
  // Where a query of ours can run just now; empty if nowhere.
  [[nodiscard]] std::string query_host(const Tick& tick) const;

  // Returns false for an answer that is not its own. After any other, every warehouse must step.
  bool on_result(Tick& tick, const SentCommand& sent, Answer& answer);
  // Returns when to step again.
  SteadyTime step(Tick& tick);

 private:
  // A read that is sent again some time after its answer.
  struct RepeatedRead {
    Backoff backoff;
    SteadyTime due = long_ago;

    SteadyTime send_if_due(Tick& tick, const Action& action);
    void answered(SteadyTime now, const Answer& answer, Duration period);
  };

  void on_readings(Tick& tick, SteadyTime asked, const std::vector<WarehouseReading>& readings);
  void on_active_jobs(Tick& tick, const Answer& answer);

  AccountState shared_;
  std::vector<Warehouse*> warehouses_;
  // Where each stored name goes, and whether the config spells it exactly.
  std::unordered_map<std::string, std::pair<std::size_t, bool>> places_;
  std::optional<QueryHost> dedicated_host_;
  HistoryReads history_;
  RepeatedRead show_{{1s, 30s}};
  RepeatedRead tasks_{{15min, 6h}};
  RepeatedRead jobs_{{15s, 2min}};
  bool wants_tasks_ = false;
  bool wants_jobs_ = false;
};

}  // namespace breakeven::warehouse

namespace breakeven {
using warehouse::Warehouse;
}  // namespace breakeven

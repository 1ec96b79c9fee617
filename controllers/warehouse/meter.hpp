#pragma once

#include <optional>

#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

// The daemon's own account of a warehouse's bill, from polls.
class Meter {
 public:
  struct Totals {
    Credits spent;
    Credits saved;
    Credits history_cost;

    bool operator==(const Totals&) const = default;
    static void fields(auto& self, auto& field) {
      field("spent", self.spent);
      field("saved", self.saved);
      field("history_cost", self.history_cost);
    }
  };

  void restore(const Totals& totals) { totals_ = totals; }
  void observe(const Observation& seen, CreditsPerHour per_node);
  // Our SUSPEND was accepted. AUTO_SUSPEND would have left `nodes` up until `otherwise_until`.
  void suspended(SteadyTime now, SteadyTime otherwise_until, int nodes) {
    unconfirmed_ = Suspension{now, otherwise_until, nodes};
  }
  void add_history_cost(Credits credits) { totals_.history_cost += credits; }

  [[nodiscard]] const Totals& totals() const { return totals_; }
  // Stopping any compute before this time saves nothing.
  [[nodiscard]] SteadyTime paid_until() const { return bill_.paid_until(); }

 private:
  struct Suspension {
    SteadyTime from;
    SteadyTime until;
    int nodes = 0;
  };

  void confirm_suspension(const Observation& seen, bool resumed_since);
  void count_saving(SteadyTime until, CreditsPerHour per_node);

  ClusterBill bill_;
  Credits billed_;
  Totals totals_;
  std::optional<Observation> last_;
  std::optional<Suspension> unconfirmed_;
  Suspension spared_;
};

}  // namespace breakeven::warehouse

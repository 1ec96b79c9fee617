#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "controllers/target/tick.hpp"

namespace breakeven::warehouse {

class Warehouse;

// A warehouse on which a query of ours can run, and what that costs.
struct QueryHost {
  std::string name;
  CreditsPerHour rate;
  Duration free{};   // For this long, it is paid for anyway.
  Duration extra{};  // Billed on top, if the query wakes it.

  [[nodiscard]] Credits cost(Duration took) const {
    return rate * (std::max<Duration>(0s, took - free) + extra);
  }
};

// The configured history_warehouse, which may have to be woken.
QueryHost dedicated_host(const std::string& name, const WarehouseReading* reading,
                         const Rates& rates);

// Reads the history of all warehouses that want it in one statement. Each pays its share out of
// half a percent of its own bill, and the statement's timeout is what they can afford.
class HistoryReads {
 public:
  // Call it with each SHOW.
  void read_if_due(Tick& tick, std::span<Warehouse* const> warehouses,
                   const std::optional<QueryHost>& dedicated);
  void on_answer(Tick& tick, const SentCommand& sent, Answer& answer,
                 std::span<Warehouse* const> warehouses);
  // Empty unless a read is under way.
  [[nodiscard]] const std::string& host() const { return host_.name; }

 private:
  QueryHost host_;
};

}  // namespace breakeven::warehouse

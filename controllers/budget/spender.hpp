#pragma once

#include <string>

#include "core/text.hpp"
#include "core/warehouse_readings.hpp"

namespace breakeven::budget {

// What budgets know of a configured warehouse.
struct Spender {
  std::string name;                 // In the config.
  const WarehouseReading* reading;  // Null until there is one.
  Credits spent;                    // By the daemon's own meter.

  [[nodiscard]] std::string stored_name() const { return reading ? reading->name : to_upper(name); }
};

}  // namespace breakeven::budget

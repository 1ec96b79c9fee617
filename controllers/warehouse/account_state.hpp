#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "controllers/warehouse/poll_schedule.hpp"
#include "core/warehouse_readings.hpp"

namespace breakeven::warehouse {

// What the warehouses of one account share.
struct AccountState {
  PollSchedule polls;
  std::string history_warehouse;  // Its stored name; empty if the config names none.
  std::unordered_map<std::string, std::vector<TaskRun>> tasks;  // By warehouse.
  int tasks_revision = 0;
};

}  // namespace breakeven::warehouse

#pragma once

#include <optional>

#include "connectors/snowflake/row.hpp"
#include "core/warehouse_readings.hpp"

// What each statement's rows mean. None is a row that is of no use.

namespace breakeven::connectors {

std::optional<WarehouseReading> warehouse_in(const Row& row);
std::optional<HistoryRow> statement_in(const Row& row);
std::optional<TaskRun> task_run_in(const Row& row, WallTime now);
std::optional<MonitorReading> monitor_in(const Row& row);
std::optional<MeteredHour> metered_hour_in(const Row& row);

}  // namespace breakeven::connectors

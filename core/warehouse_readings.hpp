#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/billing.hpp"
#include "core/money.hpp"
#include "core/size.hpp"

namespace breakeven {

enum class WarehouseState : std::uint8_t {
  unknown,
  suspended,
  resuming,
  started,
  resizing,
  suspending
};

// One row of SHOW WAREHOUSES. A cell that is missing or unreadable is empty, never zero.
struct WarehouseReading {
  std::string name;
  WallTime created_on;
  std::string unsupported_type;  // "ADAPTIVE", for example; empty if it can be managed.
  Hardware hardware = Hardware::gen1;
  WarehouseState state = WarehouseState::unknown;
  std::optional<Size> size;
  std::optional<CountRange> clusters;  // None on Standard Edition.
  std::optional<ScalingPolicy> scaling_policy;
  std::optional<int> started_clusters;
  std::optional<int> running;
  std::optional<int> queued;
  bool quiescing = false;
  Duration auto_suspend{};  // Zero is never.
  bool auto_resume = false;
  std::optional<WallTime> resumed_on;
  std::string resource_monitor;
  std::optional<bool> query_acceleration;  // Billed apart, and counted by no meter here.
};

struct WarehouseParameters {
  int max_concurrency = 8;
  Duration statement_timeout{};
  Duration queued_timeout{};
};

// A finished statement that used compute, and was not the daemon's own.
struct HistoryRow {
  WallTime start;
  WallTime end;
  Duration queued{};  // For a slot, or for compute to start.
  Duration execution{};
  Size size = Size::xsmall;
  std::string job;  // Its dbt node, query tag or hash; never its text.
  bool spilled = false;
  // The same for each run of one statement, whatever its parameters; 0 if that is unknown.
  std::uint64_t statement = 0;
  // The share of its scan that came from the cache. None if it scanned nothing, or the source of
  // history does not say.
  std::optional<Real> from_cache;
};

struct History {
  std::map<std::string, std::vector<HistoryRow>> rows;  // By the warehouse's stored name.
  Duration took{};  // How long the read itself ran on a warehouse.
  // Those whose earlier rows a limit left out. They may still have fewer than `limit`.
  std::set<std::string> truncated;
};

// The next run of a Snowflake task.
struct TaskRun {
  std::string task;
  std::string warehouse;
  WallTime due;
};

struct MonitorReading {
  std::string name;
  bool account_level = false;
  std::optional<Credits> quota;
  std::optional<Credits> used;
  std::optional<int> suspend_percent;  // The lower of SUSPEND and SUSPEND_IMMEDIATE.
  std::string frequency;
  std::optional<WallTime> start_time;
};

// One hour of WAREHOUSE_METERING_HISTORY.
struct MeteredHour {
  std::string warehouse;
  WallTime start;
  Credits credits;
};

// A Matillion job that is queued or running.
struct ActiveJob {
  std::string id;
  std::string name;
};

}  // namespace breakeven

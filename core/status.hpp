#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/command.hpp"
#include "core/decision.hpp"
#include "core/request.hpp"
#include "core/settings.hpp"

namespace breakeven {

// Worst last.
enum class Health : std::uint8_t { ok, unmanaged, starting, stuck, stale, failing };

inline std::string_view name_of(Health health) {
  constexpr std::array names{"ok", "unmanaged", "starting", "stuck", "stale", "failing"};
  return names.at(static_cast<std::size_t>(health));
}

struct LeaseStatus {
  std::string id;
  std::string target;
  std::string owner;  // A token's name; "breakeven" for a predicted or Matillion lease.
  LeaseTerms terms;
  WallTime taken;
  WallTime expires;
  bool ready = false;
  Decision decision;
};

struct WarehouseStatus {
  std::optional<WarehouseReading> observed;
  WarehouseChange wanted;  // What the daemon has a reason for, of the settings that it controls.
  std::optional<Size> resting_size;
  std::optional<SizeRange> size_limits;
  std::optional<CountRange> cluster_limits;
  CreditsPerHour hour_value;
  CreditsPerHour cost;        // Of what runs now.
  CreditsPerHour above_rest;  // The part of `cost` that is due to a size above the resting one.
  Credits spent;              // By the daemon's own meter, since it first saw the warehouse.
  // Idle time that AUTO_SUSPEND would have billed, less minimums paid again after our suspensions.
  Credits saved;
  Credits history_cost;
};

struct RunnerStatus {
  std::optional<int> desired;
  std::optional<int> wanted;
  std::optional<int> ready;
  std::optional<int> starting;
  std::optional<int> busy;
  std::optional<int> queued;
  bool queue_estimated = false;
  bool paused = false;
  CountRange limits;
  int tasks_per_instance = 0;
  DollarsPerHour cost;
  DollarsPerHour above_rest;
};

struct TargetStatus {
  std::string name;
  Health health = Health::starting;
  bool dry_run = false;
  bool frozen = false;
  Decision decision;                 // Why it is as it is.
  std::optional<Duration> age;       // Of the last good reading.
  std::optional<Override> override;  // All of `overrides`, as one.
  std::vector<Override> overrides;
  std::vector<LeaseStatus> leases;
  std::variant<WarehouseStatus, RunnerStatus> detail;
};

// How far a budget holds back spending; each step includes the ones before it.
enum class Restraint : std::uint8_t { none, no_time_buying, economy, fewer_clusters };

struct BudgetStatus {
  std::string name;
  std::vector<std::string> targets;
  Credits quota;
  Credits spent;
  std::optional<Credits> forecast;  // For the end of the period.
  WallTime period_start;
  WallTime period_end;
  Restraint restraint = Restraint::none;
};

}  // namespace breakeven

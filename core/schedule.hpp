#pragma once

#include <bitset>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/money.hpp"
#include "core/size.hpp"
#include "core/time.hpp"

namespace breakeven {

// A zone's offsets from UTC, listed by the config loader so that the engine needs no zone database.
struct TimeZone {
  struct Shift {
    WallTime from;
    std::chrono::seconds offset;
  };
  std::string name = "UTC";
  std::vector<Shift> shifts;  // Ascending. The first also covers earlier times; none means UTC.

  [[nodiscard]] std::chrono::seconds offset_at(WallTime time) const;
};

// Limits on what saving credits may do to a warehouse's work.
struct Guardrails {
  std::optional<Real> max_slowdown;   // A share of the usual latency: 0.1 is 10%.
  std::optional<Duration> max_queue;  // Capacity is added before statements queue longer.
  std::optional<Duration> min_idle;   // It is never suspended sooner.
};

inline constexpr Real default_max_slowdown{0.1};
// Nobody notices this much on average, so it is allowed whatever max_slowdown is.
inline constexpr Duration least_statement_allowance = 1s;
inline constexpr Duration least_job_allowance = 5s;

// A weekly window in local time that raises the least a target runs with, or has its own
// guardrails.
struct Schedule {
  std::bitset<7> days{0x7f};  // The days on which it opens; bit 0 is Monday.
  std::chrono::minutes from{};
  std::chrono::minutes to{};  // Before `from` for a window across midnight.
  std::shared_ptr<const TimeZone> zone = std::make_shared<TimeZone>();
  std::optional<Size> size;
  std::optional<int> min_clusters;
  std::optional<int> max_clusters;
  std::optional<int> count;
  Guardrails guardrails;  // Each that is set stands in for the warehouse's own.

  [[nodiscard]] bool active_at(WallTime time) const;
  // No change comes before this time.
  [[nodiscard]] WallTime next_edge(WallTime time) const;
};

}  // namespace breakeven

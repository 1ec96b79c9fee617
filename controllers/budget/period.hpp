#pragma once

#include <optional>

#include "core/settings.hpp"
#include "core/warehouse_readings.hpp"

namespace breakeven::budget {

struct Span {
  WallTime start;
  WallTime end;

  bool operator==(const Span&) const = default;
  static void fields(auto& self, auto& field) {
    field("start", self.start);
    field("end", self.end);
  }
};

// Periods follow the calendar in UTC, as resource monitors do. A week starts on Monday.
Span period_at(Period period, WallTime time);

// A monitor's periods run from the day on which it started. None if it never resets.
std::optional<Span> monitor_period_at(const MonitorReading& monitor, WallTime time);

}  // namespace breakeven::budget

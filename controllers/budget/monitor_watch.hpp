#pragma once

#include <optional>
#include <string>

#include "core/decision.hpp"
#include "core/warehouse_readings.hpp"

namespace breakeven::budget {

// Warns before one resource monitor suspends its warehouses: once when it has used 80% of its limit
// or will reach it within two days, and once more at 95%.
class MonitorWatch {
 public:
  // `warehouses` names the managed warehouses that it covers.
  std::optional<Why> observe(WallTime now, const MonitorReading& monitor,
                             const std::string& warehouses);

  bool operator==(const MonitorWatch&) const = default;
  static void fields(auto& self, auto& field) {
    field("warnings", self.warnings_);
    field("limit", self.limit_);
    field("older", self.older_);
    field("newer", self.newer_);
  }

 private:
  struct Sample {
    WallTime at;
    Credits used;

    bool operator==(const Sample&) const = default;
    static void fields(auto& self, auto& field) {
      field("at", self.at);
      field("used", self.used);
    }
  };

  [[nodiscard]] std::optional<Duration> time_left(Sample latest) const;

  int warnings_ = 0;
  Credits limit_;
  // The pace is measured from a sample that is one to two days old.
  Sample older_;
  Sample newer_;
};

}  // namespace breakeven::budget

#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "controllers/budget/monitor_watch.hpp"
#include "controllers/budget/period.hpp"
#include "controllers/budget/spender.hpp"
#include "controllers/target/tick.hpp"

namespace breakeven::budget {

// Reads the resource monitors, which is free, and watches those that cover a managed warehouse.
class Monitors {
 public:
  explicit Monitors(std::span<const Record> records);

  void read_if_due(Tick& tick, const std::vector<WarehouseReading>& account);
  // `monitors` is null if they could not be read.
  void on_answer(Tick& tick, const std::vector<MonitorReading>* monitors,
                 std::span<const Spender> spenders);
  // What monitors have counted in `period` for the warehouses of `group` alone.
  [[nodiscard]] Credits counted(const std::vector<MonitorReading>& monitors,
                                const std::set<std::string>& group, const Span& period,
                                WallTime now) const;

 private:
  void watch(Tick& tick, const MonitorReading& monitor, const std::string& warehouses);

  std::map<std::string, MonitorWatch> watches_;
  // The warehouses attached to each monitor, managed or not, when monitors were last asked for.
  std::map<std::string, std::vector<std::string>> attached_;
  SteadyTime due_ = long_ago;
};

}  // namespace breakeven::budget

#pragma once

#include <optional>

#include "controllers/warehouse/meter.hpp"
#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/timeline.hpp"

namespace breakeven::warehouse {

// Turns readings into observations, and keeps the meter and the timeline.
class Observer {
 public:
  // What the daemon itself knows of the time of a reading.
  struct Circumstances {
    SteadyTime asked;
    Now now;
    CreditsPerHour per_node;
    bool confirmed = true;  // It was asked for after our last write had settled.
    bool reading_history = false;
    bool leased = false;
    bool announced = false;  // By a lease that is no prediction.
  };

  // Returns false, and keeps the last observation, if the reading lacks something.
  bool observe(const WarehouseReading& reading, const Circumstances& when);
  void on_lease_end(SteadyTime now, bool announced);
  // Our SUSPEND has been answered. Only a `certain` one can claim a saving.
  void on_suspended(SteadyTime now, Duration auto_suspend, bool certain);
  void on_resumed();

  // None before the first good reading.
  [[nodiscard]] const std::optional<Observation>& seen() const { return seen_; }
  // Whether the last observation was asked for after the last lease had ended.
  [[nodiscard]] bool seen_since_lease() const { return seen_ && seen_->asked >= lease_ended_; }
  Meter& meter() { return meter_; }
  [[nodiscard]] const Meter& meter() const { return meter_; }
  Timeline& timeline() { return timeline_; }

 private:
  void follow_work(Observation& next, const Circumstances& when);

  std::optional<Observation> seen_;
  Meter meter_;
  Timeline timeline_;
  SteadyTime lease_ended_ = long_ago;
  SteadyTime last_other_work_ = long_ago;
  bool suspending_ = false;
};

}  // namespace breakeven::warehouse

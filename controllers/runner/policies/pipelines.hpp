#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controllers/runner/policies/demand_history.hpp"
#include "core/runner_readings.hpp"

namespace breakeven::runner {

// Matillion's schedules say when a pipeline will run, and its last run says how many tasks it adds.
class Pipelines {
 public:
  static constexpr Duration read_period = 15min;

  struct Width {
    std::string pipeline;
    int tasks = 0;

    static void fields(auto& self, auto& field) {
      field("pipeline", self.pipeline);
      field("tasks", self.tasks);
    }
  };
  struct Memory {
    std::vector<Width> widths;  // The one that ran longest ago comes first.

    static void fields(auto& self, auto& field) { field("widths", self.widths); }
  };
  struct Due {
    PipelineRun widest;
    int tasks = 0;  // Of all that are due.
  };

  void set_runs(WallTime now, std::vector<PipelineRun> runs, Duration lead);
  // Measures the runs that have had time to fan out.
  void learn(const DemandHistory& history, Minute now);
  // The runs that start within `lead`, or have just started. Those never seen before are taken to
  // add `guess` tasks between them.
  [[nodiscard]] std::optional<Due> due(WallTime now, Duration lead, int guess) const;

  void restore(Memory memory) { memory_ = std::move(memory); }
  // Null unless it has changed since the last call.
  const Memory* take_changed();

 private:
  [[nodiscard]] std::optional<int> width_of(const std::string& pipeline) const;
  void share_rise(const std::vector<PipelineRun>& together, int rise);

  std::vector<PipelineRun> runs_;  // In order of time.
  Memory memory_;
  bool changed_ = false;
};

}  // namespace breakeven::runner

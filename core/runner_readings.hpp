#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/time.hpp"

namespace breakeven {

struct InstanceReading {
  std::string id;
  std::optional<WallTime> launched;
  std::optional<int> tasks;  // None while it starts, or when it does not answer.
  bool open_work = false;    // Requests or sessions, which keep it busy even with no task.
  bool is_protected = false;
  bool stopping = false;
};

// One look at a runner's platform and signals. What is not known is empty, never zero.
struct RunnerReading {
  std::optional<int> desired;  // None only where the platform cannot say.
  bool deploying = false;
  std::vector<InstanceReading> instances;
  std::optional<int> busy;  // The total, from a signal that does not name instances.
  std::optional<int> queued;
  std::optional<double> cpu_percent;
  std::optional<int> executions;  // Matillion pipelines that are running.
  std::optional<bool> paused;     // True once no new task can start: Pausing, or Paused.
  bool finishing = false;         // Pausing: paused, with tasks or transactions still to end.
  std::string problem;            // Why a configured signal is missing, if one is.
};

// The next run of a Matillion schedule on this runner.
struct PipelineRun {
  std::string pipeline;
  WallTime due;
};

}  // namespace breakeven

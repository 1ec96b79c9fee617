#pragma once

#include <vector>

#include "controllers/runner/forecast.hpp"
#include "controllers/runner/headroom.hpp"
#include "controllers/runner/load.hpp"
#include "controllers/runner/overflow.hpp"
#include "controllers/runner/pipelines.hpp"
#include "controllers/runner/proposal.hpp"

namespace breakeven::runner {

// Keeps the history of demand, and turns what each policy makes of it into a proposal.
class Planner {
 public:
  // While a signal is missing, the load is only a floor, and is not remembered.
  void observe(WallTime now, const Load& load, const Pool& pool, const RunnerSettings& settings);
  void propose(const Load& load, int ready, int current, const RunnerSettings& settings,
               std::vector<Proposal>& floors) const;

  DemandHistory& history() { return history_; }
  Pipelines& pipelines() { return pipelines_; }

 private:
  void look_ahead(Minute minute, const RunnerSettings& settings);
  void remember(Minute minute, const Load& load, const RunnerSettings& settings);
  [[nodiscard]] Proposal for_load(const Load& load, int ready, int current,
                                  const RunnerSettings& settings) const;

  DemandHistory history_;
  Pipelines pipelines_;
  FirstHours first_hours_;

  // Worked out once a minute.
  Minute planned_;
  Headroom headroom_;
  std::optional<Proposal> peak_;
  CountRange foreseen_;  // Demand in this range is part of a peak that was forecast.

  std::optional<Minute> saturated_from_;
};

}  // namespace breakeven::runner

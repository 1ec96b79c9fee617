#pragma once

#include <deque>
#include <vector>

#include "controllers/runner/load.hpp"
#include "controllers/runner/proposal.hpp"

namespace breakeven::runner {

// Asks for the instances that present and coming load need.
class Planner {
 public:
  void observe(Now now, const Load& load, const RunnerSettings& settings);
  void propose(Now now, const Load& load, int ready, const RunnerSettings& settings,
               std::vector<Proposal>& floors) const;

 private:
  std::deque<std::pair<SteadyTime, double>> recent_;
};

}  // namespace breakeven::runner

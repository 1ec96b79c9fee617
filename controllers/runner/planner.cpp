#include "controllers/runner/planner.hpp"

#include "controllers/runner/reasons.hpp"

namespace breakeven::runner {

void Planner::observe(Now now, const Load& load, const RunnerSettings& /*settings*/) {
  recent_.emplace_back(now.steady, load.certain);
  while (recent_.front().first < now.steady - 5min) recent_.pop_front();
}

void Planner::propose(Now /*now*/, const Load& load, int ready, const RunnerSettings& settings,
                      std::vector<Proposal>& floors) const {
  const int needed = instances_for(load.demand, settings);
  if (load.saturated_for) {
    floors.push_back({needed,
                      {&reason::runner_saturated,
                       {{"ready", ready},
                        {"duration", *load.saturated_for},
                        {"busy", load.busy},
                        {"queued", load.queued},
                        {"count", needed}}}});
  }
  int count = needed;
  for (const auto& [time, demand] : recent_)
    count = std::max(count, instances_for(demand, settings));
  floors.push_back({count,
                    {&reason::count_fits_load,
                     {{"busy", load.busy},
                      {"queued", load.queued},
                      {"slots", settings.tasks_per_instance},
                      {"spare", count - needed},
                      {"cost", settings.instance_hour_cost * 1h},
                      {"count", count}}}});
}

}  // namespace breakeven::runner

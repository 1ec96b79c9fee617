#include "controllers/runner/policies/planner.hpp"

#include "core/reasons/runner.hpp"

namespace breakeven::runner {

void Planner::observe(WallTime now, const Load& load, const Pool& pool,
                      const RunnerSettings& settings) {
  using std::chrono::minutes;
  // A little early, so that the first poll of a minute is not too late for a peak at its start.
  const Minute minute = std::chrono::floor<minutes>(now + 10s);
  if (std::exchange(planned_, minute) != minute) look_ahead(minute, settings);
  if (pool.gap().empty()) remember(std::chrono::floor<minutes>(now), load, settings);
  first_hours_.observe(load, headroom_, pool.ready());
}

void Planner::look_ahead(Minute minute, const RunnerSettings& settings) {
  headroom_ = weigh_headroom(history_, minute, settings);
  pipelines_.learn(history_, minute);
  const RecurringRise rise = recurring_rise(history_, minute, headroom_, settings);
  const auto due = pipelines_.due(minute, lead_of(settings) + 59s, settings.tasks_per_instance);

  // What is left of an earlier peak stays foreseen while it drains.
  foreseen_.max = std::min(foreseen_.max, history_.at(minute - 1min).value_or(0));
  if (foreseen_.max <= foreseen_.min) foreseen_ = {};
  peak_.reset();
  if (rise.tasks == 0 && !due) return;
  const int level = level_before(history_, minute).value_or(0);
  const int tasks = level + std::max(rise.tasks, due ? due->tasks : 0);
  const int count = instances_for(tasks, settings);
  foreseen_ = {level + settings.tasks_per_instance / 2, std::max(foreseen_.max, tasks)};
  peak_ = {count, {&reason::peak_forecast, {{"tasks", tasks}, {"count", count}}}};
  std::vector<Fact>& facts = peak_->why.facts;
  if (due && due->tasks >= rise.tasks) {
    peak_->why.reason = &reason::pipeline_due;
    facts.insert(facts.end(), {{"pipeline", due->widest.pipeline}, {"due", due->widest.due}});
  } else {
    facts.insert(facts.end(), {{"lead", settings.start_delay}, {"period", rise.period}});
  }
}

void Planner::remember(Minute minute, const Load& load, const RunnerSettings& settings) {
  const bool foreseen = load.certain > foreseen_.min && load.certain <= 1.5 * foreseen_.max;
  // A full runner that hides its queue had more to do than it shows, and had it from the start.
  const double unseen = load.queue_hidden ? settings.tasks_per_instance / 2.0 : 0;
  history_.record(minute, load.certain + unseen, foreseen);
  if (load.queue_hidden && !saturated_from_) saturated_from_ = minute;
  if (!saturated_from_) return;
  const Minute first = std::max(*saturated_from_, minute - 3 * lead_of(settings));
  for (Minute past = first; past < minute; ++past) history_.record(past, load.certain, foreseen);
  if (!load.queue_hidden) saturated_from_.reset();
}

void Planner::propose(const Load& load, int ready, int current, const RunnerSettings& settings,
                      std::vector<Proposal<int>>& floors) const {
  if (load.overflow_for) floors.push_back(for_overflow(load, headroom_, ready, current, settings));
  floors.push_back(for_load(load, ready, current, settings));
  if (peak_) floors.push_back(*peak_);
  if (auto guess = first_hours_.propose(settings)) floors.push_back(std::move(*guess));
}

Proposal<int> Planner::for_load(const Load& load, int ready, int current,
                                const RunnerSettings& settings) const {
  // What a crowded runner adds, it keeps, so it adds for lasting demand alone.
  const bool crowded = headroom_.crowded(ready);
  const double demand = crowded && load.overflow_for ? load.busy : load.certain;
  const double to_add = crowded ? headroom_.expected(std::min(demand, headroom_.usual)) +
                                      0.75 * headroom_.spare_to_add
                                : headroom_.expected(demand) + headroom_.spare_to_add;
  const double to_keep = headroom_.expected(demand) + headroom_.spare_to_keep;
  const int needed = instances_for(demand, settings);
  const int count = std::max({needed, instances_for(to_add, settings),
                              std::min(current, instances_for(to_keep, settings))});
  return {count,
          {&reason::count_fits_load,
           {{"busy", load.busy},
            {"queued", load.queued},
            {"slots", settings.tasks_per_instance},
            {"spare", count - needed},
            {"cost", settings.instance_hour_cost * 1h},
            {"count", count}}}};
}

}  // namespace breakeven::runner

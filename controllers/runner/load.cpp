#include "controllers/runner/load.hpp"

#include <algorithm>
#include <cmath>

namespace breakeven::runner {
namespace {

constexpr double cpu_limit = 80;
// Longer than a queue metric lags, so a queue that outlasts it is really being refused.
constexpr Duration refusal_time = 2min;
constexpr double heaviest_task = 5;  // In slots.
constexpr Duration doubling_time = 30s;
constexpr double largest_guess = 4;  // Times the tasks that run.

}  // namespace

std::optional<Load> LoadGauge::measure(SteadyTime now, const Fleet& fleet,
                                       const RunnerSettings& settings) {
  const RunnerReading& reading = fleet.reading();
  if (!fleet.busy() && !reading.queued && !reading.cpu_percent && !reading.executions) return {};
  const double used = slots_in_use(now, fleet, settings);
  Load load{.busy = fleet.busy().value_or(static_cast<int>(std::lround(used))),
            .queued = reading.queued.value_or(0)};
  const double weight = load.busy > 0 ? std::clamp(used / load.busy, 1.0, heaviest_task) : 1;
  load.certain = load.demand = used + weight * load.queued;

  const bool measured = fleet.busy() || reading.cpu_percent;
  const bool full =
      measured && fleet.ready() > 0 && used >= fleet.ready() * settings.tasks_per_instance;
  if (!full) learn_fan_out(fleet);
  if (!full || reading.queued) {
    full_since_.reset();
    return load;
  }
  // New instances that fill up at once start the guessing afresh, from a larger base.
  if (!full_since_ || fleet.ready() > ready_when_full_) full_since_ = now;
  ready_when_full_ = fleet.ready();
  load.saturated_for = now - *full_since_;
  load.queued = static_cast<int>(std::min(hidden_queue(fleet, load), 1e6));
  load.demand += weight * load.queued;
  return load;
}

double LoadGauge::slots_in_use(SteadyTime now, const Fleet& fleet, const RunnerSettings& settings) {
  const RunnerReading& reading = fleet.reading();
  const double slots = settings.tasks_per_instance;
  double used = fleet.busy().value_or(reading.executions.value_or(0));
  if (reading.cpu_percent) {
    used = std::max(used,
                    std::min(1.0, *reading.cpu_percent / cpu_limit) * slots * fleet.lately_ready());
  }

  const bool queue = reading.queued.value_or(0) > 0;
  if (queue && !fleet.busy()) return std::max(used, slots * fleet.lately_ready());
  // Tasks that keep waiting beside free slots show that something else, such as heap, has run out.
  const bool refused = queue && used * heaviest_task >= slots * fleet.ready() &&
                       fleet.ready() == fleet.lately_ready();
  queue_since_ = refused ? std::optional(queue_since_.value_or(now)) : std::nullopt;
  if (refused && now >= *queue_since_ + refusal_time) used = std::max(used, slots * fleet.ready());
  return used;
}

// Being short for a start delay costs far more than an instance that is cancelled while it starts.
double LoadGauge::hidden_queue(const Fleet& fleet, const Load& load) const {
  const double doublings = to_seconds(*load.saturated_for) / to_seconds(doubling_time);
  const double guess =
      load.busy * std::min(largest_guess, 0.25 * std::exp2(std::min(doublings, 9.0)));
  const auto executions = fleet.reading().executions;
  if (!executions) return guess;
  const double fan_out = executions_seen_ > 0 ? std::max(1.0, tasks_seen_ / executions_seen_) : 1;
  // One execution can fan out far wider than usual, so executions only ever raise the guess.
  return std::max(guess, fan_out * *executions - load.busy);
}

void LoadGauge::learn_fan_out(const Fleet& fleet) {
  const int executions = fleet.reading().executions.value_or(0);
  if (executions == 0 || !fleet.busy() || !fleet.gap().empty()) return;
  constexpr double kept = 0.99;
  tasks_seen_ = tasks_seen_ * kept + *fleet.busy();
  executions_seen_ = executions_seen_ * kept + executions;
}

}  // namespace breakeven::runner

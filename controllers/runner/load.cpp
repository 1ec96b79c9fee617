#include "controllers/runner/load.hpp"

#include <algorithm>
#include <cmath>

namespace breakeven::runner {
namespace {

constexpr double cpu_limit = 80;
// Longer than a queue metric lags, so a queue that outlasts it is really being refused.
constexpr Duration refusal_time = 2min;
constexpr double heaviest_task = 5;  // In slots.
constexpr Duration doubling_time = 20s;
// Both are multiples of the tasks that run.
constexpr double first_guess = 0.5;
constexpr double largest_guess = 8;

}  // namespace

std::optional<Load> LoadGauge::measure(SteadyTime now, const Pool& pool,
                                       const RunnerSettings& settings) {
  const RunnerReading& reading = pool.reading();
  if (!pool.busy() && !reading.queued && !reading.cpu_percent && !reading.executions) return {};
  const double used = slots_in_use(now, pool, settings);
  Load load{.busy = pool.busy().value_or(static_cast<int>(std::lround(used))),
            .queued = reading.queued.value_or(0)};
  const double weight = load.busy > 0 ? std::clamp(used / load.busy, 1.0, heaviest_task) : 1;
  load.certain = load.demand = used + weight * load.queued;

  const bool measured = pool.busy() || reading.cpu_percent || reading.queued;
  const bool full =
      measured && pool.ready() > 0 && used >= pool.ready() * settings.tasks_per_instance;
  if (!full) learn_fan_out(pool);
  if (!full || reading.queued == 0) {
    full_since_.reset();
    return load;
  }
  if (!full_since_) {
    full_since_ = now;
    busy_when_full_ = load.busy;
  }
  load.overflow_for = now - *full_since_;
  if (reading.queued) return load;
  load.queue_hidden = true;
  load.queued = static_cast<int>(std::min(hidden_queue(pool, load), 1e6));
  load.demand += weight * load.queued;
  return load;
}

double LoadGauge::slots_in_use(SteadyTime now, const Pool& pool, const RunnerSettings& settings) {
  const RunnerReading& reading = pool.reading();
  const double slots = settings.tasks_per_instance;
  double used = pool.busy().value_or(reading.executions.value_or(0));
  if (reading.cpu_percent) {
    used = std::max(used,
                    std::min(1.0, *reading.cpu_percent / cpu_limit) * slots * pool.lately_ready());
  }

  const bool queue = reading.queued.value_or(0) > 0;
  if (queue && !pool.busy()) return std::max(used, slots * pool.lately_ready());
  // Tasks that keep waiting beside free slots show that something else, such as heap, has run out.
  const bool refused =
      queue && used * heaviest_task >= slots * pool.ready() && pool.ready() == pool.lately_ready();
  queue_since_ = refused ? std::optional(queue_since_.value_or(now)) : std::nullopt;
  if (refused && now >= *queue_since_ + refusal_time) used = std::max(used, slots * pool.ready());
  return used;
}

// The longer a runner stays full, the more is likely to be waiting. The guess grows in steps, so
// instances become ready in waves, and the later waves are cancelled once the earlier ones suffice.
double LoadGauge::hidden_queue(const Pool& pool, const Load& load) const {
  const double doublings = std::min(static_cast<double>(*load.overflow_for / doubling_time), 20.0);
  const double total = busy_when_full_ * (1 + first_guess * std::exp2(doublings));
  const double guess = std::max(1.0, std::min(total - load.busy, largest_guess * load.busy));
  const auto executions = pool.reading().executions;
  if (!executions) return guess;
  const double fan_out = executions_seen_ > 0 ? std::max(1.0, tasks_seen_ / executions_seen_) : 1;
  // One execution can fan out far wider than usual, so executions only ever raise the guess.
  return std::max(guess, fan_out * *executions - load.busy);
}

void LoadGauge::learn_fan_out(const Pool& pool) {
  const int executions = pool.reading().executions.value_or(0);
  if (executions == 0 || !pool.busy() || !pool.gap().empty()) return;
  constexpr double kept = 0.99;
  tasks_seen_ = tasks_seen_ * kept + *pool.busy();
  executions_seen_ = executions_seen_ * kept + executions;
}

}  // namespace breakeven::runner

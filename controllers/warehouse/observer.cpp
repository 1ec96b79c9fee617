#include "controllers/warehouse/observer.hpp"

namespace breakeven::warehouse {
namespace {

constexpr Duration other_work_memory = 10min;
// Far above any real count, and low enough that sums cannot overflow.
constexpr int most_statements = 1'000'000;

std::optional<Observation> observation_of(const WarehouseReading& reading, Now now) {
  if (reading.state == WarehouseState::unknown || !reading.size) return std::nullopt;
  Observation seen{
      .at = now, .state = reading.state, .size = *reading.size, .cluster_range = reading.clusters};
  if (reading.resumed_on && *reading.resumed_on > WallTime{}) {
    seen.resumed_on = reading.resumed_on;
    seen.resumed = now.steady_at(std::min(*reading.resumed_on, now.wall));
  }
  if (!seen.up()) return seen;
  seen.clusters = std::clamp(reading.started_clusters.value_or(1), 1, cluster_cap(Size::xsmall));
  seen.quiescing = reading.quiescing;
  // With no compute yet, `running` also counts statements that merely name the warehouse.
  if (reading.state == WarehouseState::resuming) return seen;
  if (reading.running.value_or(-1) < 0 || reading.queued.value_or(-1) < 0) return std::nullopt;
  seen.running = std::min(*reading.running, most_statements);
  seen.queued = std::min(*reading.queued, most_statements);
  return seen;
}

}  // namespace

bool Observer::observe(const WarehouseReading& reading, const Circumstances& when) {
  std::optional<Observation> next = observation_of(reading, when.now);
  if (!next) return false;
  next->asked = when.asked;
  if (seen_) next->elapsed = std::min<Duration>(when.now.steady - seen_->at.steady, 1min);
  next->own_reads = when.reading_history ? std::min(1, next->running) : 0;
  follow_work(*next, when);

  if (when.confirmed && next->state != WarehouseState::suspending) suspending_ = false;
  next->suspended_by_us = suspending_;
  meter_.observe(*next, when.per_node);
  next->paid_until = meter_.paid_until();

  // A job's pauses are no gaps between jobs.
  Observation occupied = next->without_own_reads();
  if (when.announced) occupied.running = std::max(1, occupied.running);
  timeline_.observe(occupied);
  seen_ = next;
  return true;
}

void Observer::follow_work(Observation& next, const Circumstances& when) {
  const SteadyTime now = when.now.steady;
  const bool was_busy = seen_ && seen_->busy();
  next.busy_since = next.busy() && !was_busy ? now : seen_ ? seen_->busy_since : long_ago;

  // With no time of resume, assume the latest that it can have been.
  const bool resumed_unseen = next.up() && seen_ && !seen_->up() && !next.resumed;
  next.last_busy = next.busy() || !seen_ || resumed_unseen ? now : seen_->last_busy;
  if (next.up()) next.last_busy = std::max(next.last_busy, next.resumed.value_or(long_ago));

  next.leased = when.leased || (seen_ && !seen_since_lease());
  if (next.leased) {
    last_other_work_ += next.elapsed;  // Time under a lease is not silence.
  } else if (next.without_own_reads().saw_work()) {
    last_other_work_ = now;
  }
  next.other_work = last_other_work_ >= now - other_work_memory;
}

void Observer::on_lease_end(SteadyTime now, bool announced) {
  lease_ended_ = now;
  if (announced && seen_ && seen_->busy()) seen_->last_busy = now;
}

void Observer::on_suspended(SteadyTime now, Duration auto_suspend, bool certain) {
  suspending_ = true;
  if (certain && seen_)
    meter_.suspended(now, auto_suspend > 0s ? seen_->last_busy + auto_suspend : never);
}

void Observer::on_resumed() {
  suspending_ = false;
  if (seen_) seen_->suspended_by_us = false;
}

}  // namespace breakeven::warehouse

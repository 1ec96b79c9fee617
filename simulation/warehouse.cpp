#include "simulation/warehouse.hpp"

#include <algorithm>

namespace breakeven::sim {

Warehouse::Warehouse(WarehouseSpec spec, WallTime now)
    : spec_(std::move(spec)),
      now_(now),
      created_on_(now),
      idle_since_(now),
      hour_end_(std::chrono::floor<std::chrono::hours>(now) + 1h) {
  if (spec_.timeline_step > 0s) {
    timeline_.push_back({.start = now, .size = spec_.size});
    sample_end_ = now + spec_.timeline_step;
  }
  if (spec_.started) {
    resume();
    for (Cluster& cluster : clusters_) cluster.ready_at = now;
    settle();
  }
}

std::uint32_t Warehouse::label(std::string_view job) {
  if (const auto known = label_ids_.find(job); known != label_ids_.end()) return known->second;
  labels_.emplace_back(job);
  return label_ids_[labels_.back()] = static_cast<std::uint32_t>(labels_.size() - 1);
}

void Warehouse::feed(Stream<Statement> statements) {
  arrivals_.feed(std::move(statements));
  settle();
}

void Warehouse::submit(Statement statement, OnFinish on_finish) {
  statement.at = std::max(statement.at, now_);
  const std::uint64_t id = arrivals_.add(statement);
  if (on_finish) awaited_[id] = std::move(on_finish);
  settle();
}

void Warehouse::run(Duration runtime, int count) {
  const Work work{.runtime = runtime, .size = spec_.size, .shares = false};
  for (int i = 0; i < count; ++i) submit({now_, work});
}

void Warehouse::advance(WallTime to) {
  while (next_event_ <= to) {
    pass_time(next_event_);
    settle();
  }
  pass_time(to);
}

bool Warehouse::drained() const {
  return running_ == 0 && queue_.empty() && arrivals_.next() == end_of_time;
}

// Does all that is due now. What a callback submits or alters is picked up by the same loop.
void Warehouse::settle() {
  if (settling_) return;
  settling_ = true;
  do {
    while (end_one_running()) {
    }
    provision();
    arrive();
    dispatch();
    while (queue_deadline() <= now_) fail_first_queued();
    scale();
    note_peaks();
    next_event_ = std::min({arrivals_.next(), queue_deadline(), next_cluster_event()});
  } while (next_event_ <= now_ || (!queue_.empty() && cluster_with_room() != nullptr));
  settling_ = false;
}

void Warehouse::arrive() {
  while (arrivals_.next() <= now_) {
    const auto arrival = arrivals_.take();
    Waiting waiting{arrival.item, arrival.id};
    waiting.statement.at = now_;
    if (Cluster* cluster = queue_.empty() ? cluster_with_room() : nullptr) {
      begin(waiting, *cluster);
    } else {
      queue_.push_back(waiting);
    }
  }
}

void Warehouse::dispatch() {
  if (!queue_.empty() && active_clusters() == 0) {
    if (!spec_.auto_resume || blocked_) {
      while (!queue_.empty()) fail_first_queued();
    } else if (running_ == 0) {
      // Auto-resume waits for a drain: a statement sent during one was measured 20 s slower.
      resume();
    }
  }
  while (!queue_.empty()) {
    Cluster* cluster = cluster_with_room();
    if (cluster == nullptr) break;
    begin(queue_.front(), *cluster);
    queue_.pop_front();
  }
}

// The least busy one.
Warehouse::Cluster* Warehouse::cluster_with_room() {
  Cluster* found = nullptr;
  int fewest = spec_.parameters.max_concurrency;
  for (Cluster& cluster : clusters_) {
    if (!cluster.active() || !cluster.size || cluster.running.size() >= fewest) continue;
    found = &cluster;
    fewest = cluster.running.size();
  }
  return found;
}

void Warehouse::begin(const Waiting& waiting, Cluster& cluster) {
  const Statement& statement = waiting.statement;
  const Work& work = statement.work;
  const WarehouseParameters& limits = spec_.parameters;
  const Size size = *cluster.size;
  const Duration warm = work.runtime_at(size, limits.max_concurrency);
  const Duration cold = cluster.cache.begin(work.reads, warm);
  const Duration runtime = warm + from_seconds(to_seconds(cold) * (spec_.cold_slowdown - 1));
  const WallTime timeout =
      limits.statement_timeout > 0s ? now_ + limits.statement_timeout : end_of_time;
  const Real from_cache{cold > 0s ? 1 - to_seconds(cold) / to_seconds(warm) : 1};
  const Running running{
      waiting.id,
      work.reads,
      {.submitted = statement.at,
       .started = now_,
       .label = statement.label,
       .serial = statement.serial,
       .hash = statement.hash,
       .cluster = static_cast<int>(&cluster - clusters_.data()) + 1,
       .cache = cluster.cache_number,
       .from_cache = work.reads == no_data ? std::nullopt : std::optional(from_cache),
       .size = size,
       .spilled = work.sizes_short(size, limits.max_concurrency) > 0,
       .failed = now_ + runtime > timeout,
       .by_daemon = statement.by_daemon}};
  ++running_;
  ++cluster.running_at[index_of(size)];
  if (work.shares) {
    cluster.running.add(running, runtime, timeout, now_, spec_.slowing);
  } else {
    cluster.running.add(running, {}, std::min(now_ + runtime, timeout), now_, spec_.slowing);
  }
}

bool Warehouse::end_one_running() {
  for (Cluster& cluster : clusters_) {
    auto ended = cluster.running.take_ended(now_);
    if (!ended) continue;
    Finished& outcome = ended->item.outcome;
    outcome.ended = now_;
    outcome.failed = outcome.failed || ended->cut_short;
    if (!outcome.failed && outcome.cache == cluster.cache_number) {
      cluster.cache.keep(ended->item.reads);
    }
    --running_;
    --cluster.running_at[index_of(outcome.size)];
    if (cluster.retiring || outcome.size > cluster.size) rebill(cluster);
    finish(ended->item.id, outcome);
    return true;
  }
  return false;
}

WallTime Warehouse::queue_deadline() const {
  const Duration timeout = spec_.parameters.queued_timeout;
  return queue_.empty() || timeout == 0s ? end_of_time : queue_.front().statement.at + timeout;
}

void Warehouse::fail_first_queued() {
  const Waiting waiting = queue_.front();
  queue_.pop_front();
  finish(waiting.id, {.submitted = waiting.statement.at,
                      .started = now_,
                      .ended = now_,
                      .label = waiting.statement.label,
                      .serial = waiting.statement.serial,
                      .size = spec_.size,
                      .failed = true,
                      .by_daemon = waiting.statement.by_daemon});
}

void Warehouse::finish(std::uint64_t id, const Finished& outcome) {
  idle_since_ = now_;
  record(outcome);
  if (watcher_) watcher_(outcome);
  if (awaited_.empty()) return;
  if (const auto waiter = awaited_.extract(id)) waiter.mapped()(outcome);
}

WarehouseState Warehouse::state() const {
  if (active_clusters() == 0) {
    return running_ == 0 ? WarehouseState::suspended : WarehouseState::suspending;
  }
  bool provisioned = false;
  for (const Cluster& cluster : clusters_) {
    if (!cluster.active() || !cluster.size) continue;
    if (cluster.size != spec_.size) return WarehouseState::resizing;
    provisioned = true;
  }
  return provisioned ? WarehouseState::started : WarehouseState::resuming;
}

WarehouseReading Warehouse::reading() const {
  WarehouseReading row{.name = spec_.name,
                       .created_on = created_on_,
                       .unsupported_type = spec_.unsupported_type,
                       .hardware = spec_.hardware,
                       .state = state(),
                       .size = spec_.size,
                       .clusters = spec_.clusters,
                       .running = running(),
                       .queued = queued(),
                       .auto_suspend = spec_.auto_suspend,
                       .auto_resume = spec_.auto_resume,
                       .resumed_on = resumed_on_,
                       .resource_monitor = spec_.resource_monitor,
                       .query_acceleration = spec_.query_acceleration};
  if (spec_.clusters) {
    row.scaling_policy = spec_.scaling_policy;
    row.started_clusters = started_clusters();
  }
  row.quiescing = std::ranges::any_of(clusters_, [](const Cluster& cluster) {
    return cluster.size && (cluster.retiring || cluster.billed_nodes > nodes_of(*cluster.size));
  });
  return row;
}

}  // namespace breakeven::sim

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
  for (int i = 0; i < count; ++i) submit({now_, {.runtime = runtime, .size = spec_.size}});
}

void Warehouse::advance(WallTime to) {
  while (next_event_ <= to) {
    pass_time(next_event_);
    settle();
  }
  pass_time(to);
}

bool Warehouse::drained() const {
  return running_.empty() && queue_.empty() && arrivals_.next() == end_of_time;
}

// Does all that is due now. What a callback submits or alters is picked up by the same loop.
void Warehouse::settle() {
  if (settling_) return;
  settling_ = true;
  do {
    while (!running_.empty() && running_.top().at <= now_) end_first_running();
    provision();
    arrive();
    dispatch();
    while (queue_deadline() <= now_) fail_first_queued();
    scale();
    note_peaks();
    next_event_ = std::min({arrivals_.next(), running_.empty() ? end_of_time : running_.top().at,
                            queue_deadline(), next_cluster_event()});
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
    } else if (running_.empty()) {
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

Warehouse::Cluster* Warehouse::cluster_with_room() {
  const auto found = std::ranges::find_if(clusters_, [&](const Cluster& cluster) {
    return cluster.active() && cluster.size && cluster.running < spec_.parameters.max_concurrency;
  });
  return found == clusters_.end() ? nullptr : &*found;
}

void Warehouse::begin(const Waiting& waiting, Cluster& cluster) {
  const Work& work = waiting.statement.work;
  const WarehouseParameters& limits = spec_.parameters;
  const Size size = *cluster.size;
  Duration runtime = work.runtime_at(size, limits.max_concurrency);
  if (const Duration cold = std::min(runtime, cluster.cold_work); cold > 0s) {
    cluster.cold_work -= cold;
    runtime += from_seconds(to_seconds(cold) * (spec_.cold_slowdown - 1));
  }
  const bool times_out = limits.statement_timeout > 0s && runtime > limits.statement_timeout;
  const WallTime end = now_ + (times_out ? limits.statement_timeout : runtime);
  ++cluster.running;
  ++cluster.running_at[index_of(size)];
  running_.push({end,
                 waiting.id,
                 {.submitted = waiting.statement.at,
                  .started = now_,
                  .ended = end,
                  .label = waiting.statement.label,
                  .serial = waiting.statement.serial,
                  .cluster = static_cast<int>(&cluster - clusters_.data()) + 1,
                  .size = size,
                  .spilled = work.sizes_short(size, limits.max_concurrency) > 0,
                  .failed = times_out},
                 static_cast<std::size_t>(&cluster - clusters_.data())});
}

void Warehouse::end_first_running() {
  const Running ended = running_.top();
  running_.pop();
  Cluster& cluster = clusters_[ended.cluster];
  --cluster.running;
  --cluster.running_at[index_of(ended.outcome.size)];
  if (cluster.retiring || ended.outcome.size > cluster.size) rebill(cluster);
  finish(ended.id, ended.outcome);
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
                      .failed = true});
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
    return running_.empty() ? WarehouseState::suspended : WarehouseState::suspending;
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
                       .resource_monitor = spec_.resource_monitor};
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

#include <algorithm>

#include "simulation/warehouse.hpp"

namespace breakeven::sim {

void Warehouse::pass_time(WallTime to) {
  while (now_ < to) {
    const WallTime stop = std::min({to, hour_end_, sample_end_});
    const Duration span = stop - now_;
    int nodes = 0;
    for (const Cluster& cluster : clusters_) {
      nodes += cluster.billed_nodes;
      if (cluster.billed_nodes > 0) totals_.cluster_time += span;
    }
    if (nodes > 0) totals_.uptime += span;
    if (running_ > 0) busy_node_time_ += nodes * span;
    now_ = stop;
    if (now_ == hour_end_) close_hour();
    if (now_ == sample_end_) close_sample();
  }
}

void Warehouse::close_hour() {
  const Credits owed = credits();
  if (owed > credits_before_hour_) {
    metering_.push_back({spec_.name, hour_end_ - 1h, owed - credits_before_hour_});
    if (metering_.front().start < now_ - std::chrono::days{40}) metering_.pop_front();
  }
  credits_before_hour_ = owed;
  hour_end_ += 1h;
}

void Warehouse::close_sample() {
  const Credits owed = credits();
  timeline_.back().credits = owed - credits_before_sample_;
  credits_before_sample_ = owed;
  timeline_.push_back({.start = now_});
  sample_end_ += spec_.timeline_step;
  note_peaks();
}

void Warehouse::note_peaks() {
  if (timeline_.empty()) return;
  Sample& sample = timeline_.back();
  sample.size = std::max(sample.size, spec_.size);
  sample.clusters = std::max(sample.clusters, started_clusters());
  sample.running = std::max(sample.running, running());
  sample.queued = std::max(sample.queued, queued());
}

void Warehouse::record(const Finished& outcome) {
  if (outcome.by_daemon) return;
  if (outcome.failed) {
    ++totals_.failed;
    return;
  }
  totals_.latency.add(outcome.ended - outcome.submitted);
  totals_.queueing.add(outcome.started - outcome.submitted);
  if (spec_.history_rows == 0) return;
  if (history_.size() >= spec_.history_rows) history_.pop_front();
  history_.push_back(outcome);
}

Credits Warehouse::credits() const {
  const CreditsPerHour per_node = spec_.rates.per_node(spec_.hardware);
  Credits owed;
  for (const Cluster& cluster : clusters_) {
    owed += cluster.bill.owed(per_node, SteadyTime{now_.time_since_epoch()});
  }
  return owed;
}

WarehouseTotals Warehouse::totals() const {
  WarehouseTotals totals = totals_;
  totals.credits = credits();
  totals.idle_credits = totals.credits - spec_.rates.per_node(spec_.hardware) * busy_node_time_;
  return totals;
}

std::vector<Sample> Warehouse::timeline() const {
  std::vector<Sample> samples = timeline_;
  if (!samples.empty()) samples.back().credits = credits() - credits_before_sample_;
  return samples;
}

std::vector<HistoryRow> Warehouse::history(WallTime since, int limit) const {
  auto first = std::ranges::upper_bound(history_, since, {}, &Finished::ended);
  if (history_.end() - first > limit) first = history_.end() - std::max(limit, 0);
  std::vector<HistoryRow> rows;
  rows.reserve(history_.end() - first);
  for (; first != history_.end(); ++first) {
    rows.push_back({.start = first->submitted,
                    .end = first->ended,
                    .queued = first->started - first->submitted,
                    .execution = first->ended - first->started,
                    .size = first->size,
                    .job = labels_.at(first->label),
                    .spilled = first->spilled,
                    .statement = first->hash});
    if (spec_.reports_cache) rows.back().from_cache = first->from_cache;
  }
  return rows;
}

}  // namespace breakeven::sim

#include <algorithm>

#include "simulation/warehouse.hpp"

namespace breakeven::sim {
namespace {

// Snowflake no longer publishes these timings; they are the ones that it last documented.
constexpr Duration between_cluster_starts = 20s;
constexpr Duration load_check_period = 1min;
constexpr Duration economy_threshold = 6min;
constexpr int calm_checks_needed(ScalingPolicy policy) {
  return policy == ScalingPolicy::standard ? 2 : 5;
}

}  // namespace

std::optional<Failure> Warehouse::refusal_of(const WarehouseChange& change) const {
  const auto rejected = [](std::string why) { return Failure{Fault::rejected, std::move(why)}; };
  if (!spec_.unsupported_type.empty()) {
    return rejected("invalid property for a warehouse of type " + spec_.unsupported_type);
  }
  if (!spec_.clusters &&
      (change.scaling_policy || change.clusters.value_or(CountRange{1, 1}).max > 1)) {
    return rejected("invalid property; feature 'MULTI_CLUSTER_WAREHOUSES' not enabled");
  }
  const Size size = change.size.value_or(spec_.size);
  if (!sizes_of(spec_.hardware).contains(size)) {
    return rejected("invalid value for parameter 'WAREHOUSE_SIZE'");
  }
  const CountRange range = change.clusters.value_or(cluster_range());
  if (range.min < 1 || range.min > range.max) {
    return rejected("invalid value for parameter 'MIN_CLUSTER_COUNT'");
  }
  if (range.max > cluster_cap(size)) {
    return rejected("invalid value for parameter 'MAX_CLUSTER_COUNT'");
  }
  if (change.max_concurrency.value_or(1) < 1) {
    return rejected("invalid value for parameter 'MAX_CONCURRENCY_LEVEL'");
  }
  return std::nullopt;
}

std::optional<Failure> Warehouse::alter(const WarehouseChange& change) {
  if (auto refusal = refusal_of(change)) return refusal;
  const auto set = [](auto& setting, const auto& value) { setting = value.value_or(setting); };
  if (spec_.clusters) set(*spec_.clusters, change.clusters);
  set(spec_.scaling_policy, change.scaling_policy);
  set(spec_.auto_suspend, change.auto_suspend);
  set(spec_.parameters.max_concurrency, change.max_concurrency);
  set(spec_.parameters.statement_timeout, change.statement_timeout);
  set(spec_.parameters.queued_timeout, change.queued_timeout);
  if (change.size && change.size != spec_.size) resize(*change.size);
  if (active_clusters() > 0) {
    while (active_clusters() < cluster_range().min) start_cluster();
    while (active_clusters() > cluster_range().max) retire_cluster();
  }
  settle();
  return std::nullopt;
}

void Warehouse::resize(Size size) {
  spec_.size = size;
  for (Cluster& cluster : clusters_) {
    if (!cluster.active() || !cluster.size) continue;
    if (size > cluster.size) {
      cluster.ready_at = now_ + spec_.provisioning;
    } else {
      set_size(cluster, size);
      cluster.ready_at = end_of_time;
      rebill(cluster);
    }
  }
}

std::optional<Failure> Warehouse::suspend() {
  if (active_clusters() == 0) {
    return Failure{Fault::already_suspended,
                   "Invalid state. Warehouse '" + spec_.name + "' cannot be suspended."};
  }
  while (active_clusters() > 0) retire_cluster();
  settle();
  return std::nullopt;
}

std::optional<Failure> Warehouse::resume() {
  if (blocked_) {
    return Failure{Fault::blocked_by_monitor,
                   "Warehouse '" + spec_.name + "' cannot be resumed because resource monitor '" +
                       spec_.resource_monitor + "' has exceeded its quota."};
  }
  if (active_clusters() > 0) return std::nullopt;
  if (running_ > 0 && !spec_.resume_ends_drain) return std::nullopt;
  if (running_ == 0) {
    resumed_on_ = now_;
    ++totals_.resumes;
  }
  idle_since_ = now_;
  while (active_clusters() < cluster_range().min) start_cluster();
  settle();
  return std::nullopt;
}

void Warehouse::block(bool blocked) {
  blocked_ = blocked;
  if (blocked) suspend();
}

// A cluster that is still draining is taken back before a new one is paid for.
void Warehouse::start_cluster() {
  auto cluster = std::ranges::find_if(clusters_, &Cluster::retiring);
  if (cluster == clusters_.end()) cluster = std::ranges::find(clusters_, false, &Cluster::on);
  if (cluster == clusters_.end()) cluster = clusters_.emplace(cluster);
  cluster->on = true;
  cluster->retiring = false;
  if (cluster->size >= spec_.size) {
    set_size(*cluster, spec_.size);
  } else {
    cluster->ready_at = now_ + spec_.provisioning;
  }
  rebill(*cluster);
}

void Warehouse::retire_cluster() {
  Cluster* lightest = nullptr;
  for (Cluster& cluster : clusters_) {
    if (cluster.active() &&
        (lightest == nullptr || cluster.running.size() <= lightest->running.size())) {
      lightest = &cluster;
    }
  }
  if (lightest == nullptr) return;
  lightest->retiring = true;
  lightest->ready_at = end_of_time;
  rebill(*lightest);
}

// Data is spread over the nodes, so other nodes begin with an empty cache.
void Warehouse::set_size(Cluster& cluster, Size size) {
  if (cluster.size == size) return;
  cluster.size = size;
  cluster.cache = Cache(spec_.warm_up);
  cluster.cache_number = ++caches_made_;
}

// A cluster keeps, and pays for, the nodes of the largest statement that still runs on it.
void Warehouse::rebill(Cluster& cluster) {
  int nodes = cluster.size && !cluster.retiring ? nodes_of(*cluster.size) : 0;
  for (int index = 0; index < size_count; ++index) {
    if (cluster.running_at[index] > 0) nodes = std::max(nodes, nodes_of(size_at(index)));
  }
  if (cluster.retiring && nodes == 0) {
    cluster.on = cluster.retiring = false;
    cluster.size.reset();
  }
  cluster.billed_nodes = nodes;
  cluster.bill.run(nodes, SteadyTime{now_.time_since_epoch()});
}

void Warehouse::provision() {
  for (Cluster& cluster : clusters_) {
    if (cluster.ready_at > now_) continue;
    cluster.ready_at = end_of_time;
    set_size(cluster, spec_.size);
    rebill(cluster);
  }
}

void Warehouse::scale() {
  if (scale_out_time() <= now_) {
    last_scale_out_ = now_;
    calm_checks_ = 0;
    start_cluster();
  }
  const int active = active_clusters();
  peak_load_ = std::max(peak_load_, running() + queued());
  if (active <= cluster_range().min) {
    next_load_check_ = end_of_time;
    calm_checks_ = 0;
  } else if (next_load_check_ == end_of_time || next_load_check_ <= now_) {
    const bool fits_fewer = peak_load_ <= (active - 1) * spec_.parameters.max_concurrency;
    calm_checks_ = next_load_check_ <= now_ && fits_fewer ? calm_checks_ + 1 : 0;
    if (calm_checks_ >= calm_checks_needed(spec_.scaling_policy)) retire_cluster();
    next_load_check_ = now_ + load_check_period;
    peak_load_ = running() + queued();
  }
  if (auto_suspend_time() <= now_) suspend();
}

WallTime Warehouse::scale_out_time() const {
  if (queue_.empty()) return end_of_time;
  const int active = active_clusters();
  const bool starting = std::ranges::any_of(
      clusters_, [](const Cluster& cluster) { return cluster.active() && !cluster.size; });
  if (active == 0 || starting || active >= cluster_range().max) return end_of_time;
  if (spec_.scaling_policy == ScalingPolicy::economy && !queue_repays_cluster()) return end_of_time;
  return last_scale_out_ + between_cluster_starts;
}

// Judged from the head of the queue, so that a long queue costs no more to look at.
bool Warehouse::queue_repays_cluster() const {
  const int sample = std::min(queued(), 16);
  const int at_once = std::min(queued(), spec_.parameters.max_concurrency);
  Duration work{};
  for (int i = 0; i < sample; ++i) {
    const Work& one = queue_[i].statement.work;
    const double slowdown = one.shares ? 1 + spec_.slowing * (at_once - 1) : 1;
    work += from_seconds(to_seconds(one.runtime_at(spec_.size)) * slowdown);
  }
  return work * queued() / (sample * at_once) >= economy_threshold;
}

WallTime Warehouse::auto_suspend_time() const {
  if (running_ > 0 || !queue_.empty() || spec_.auto_suspend == 0s) return end_of_time;
  const int active = active_clusters();
  if (active == 0 || active > cluster_range().min) return end_of_time;
  const Duration due = std::max(idle_since_ + spec_.auto_suspend, now_).time_since_epoch();
  const Duration check = std::max<Duration>(spec_.suspend_check, 1ms);
  return WallTime{(due + check - 1ms) / check * check};
}

WallTime Warehouse::next_cluster_event() const {
  WallTime next = std::min({next_load_check_, scale_out_time(), auto_suspend_time()});
  for (const Cluster& cluster : clusters_) {
    next = std::min({next, cluster.ready_at, cluster.running.next_event()});
  }
  return next;
}

int Warehouse::active_clusters() const {
  return static_cast<int>(std::ranges::count_if(clusters_, &Cluster::active));
}

int Warehouse::started_clusters() const {
  return static_cast<int>(std::ranges::count_if(
      clusters_, [](const Cluster& cluster) { return cluster.billed_nodes > 0; }));
}

CountRange Warehouse::cluster_range() const { return spec_.clusters.value_or(CountRange{1, 1}); }

}  // namespace breakeven::sim

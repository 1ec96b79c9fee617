#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/command.hpp"
#include "core/measured.hpp"
#include "simulation/cache.hpp"
#include "simulation/sharing.hpp"
#include "simulation/waits.hpp"
#include "simulation/work.hpp"

namespace breakeven::sim {

struct WarehouseSpec {
  std::string name;
  Size size = Size::xsmall;
  std::optional<CountRange> clusters = CountRange{1, 1};  // None: Standard Edition.
  ScalingPolicy scaling_policy = ScalingPolicy::standard;
  Duration auto_suspend = 10min;  // Zero is never.
  bool auto_resume = true;
  bool started = false;
  Hardware hardware = Hardware::gen1;
  Rates rates;
  std::string unsupported_type;  // "ADAPTIVE" or "INTERACTIVE": every change is refused.
  WarehouseParameters parameters{.statement_timeout = 48h};
  std::string resource_monitor;
  bool query_acceleration = false;  // Only reported: it changes no run time and no bill.

  // The daemon's role: whether it sees the warehouse, and holds MODIFY, OPERATE and MONITOR.
  bool visible = true;
  bool may_modify = true;
  bool may_operate = true;
  bool may_monitor = true;

  Duration provisioning = resume_wait;
  // Snowflake documents a look for idle warehouses every 30 s, but real bills show no such delay.
  Duration suspend_check{};
  // Whether RESUME takes back a warehouse that is still SUSPENDING. Snowflake does not say.
  bool resume_ends_drain = true;
  // Work takes this many times as long until its cluster has read its data. Work that names no
  // data is that slow for the first `warm_up` of it. A suspension or a resize loses the cache.
  double cold_slowdown = usual_cold_factor;
  Duration warm_up = 30s;
  // Each other statement on a cluster adds this share to a run time.
  double slowing = slowing_per_statement;

  // False leaves history's `from_cache` empty, as Snowflake's table function does.
  bool reports_cache = true;
  std::size_t history_rows = 10'000;  // The latest statements to remember; may be 0.
  Duration timeline_step{};           // Zero keeps no timeline.
};

struct Finished {
  WallTime submitted;
  WallTime started;
  WallTime ended;
  std::uint32_t label = 0;
  std::uint32_t serial = 0;
  std::uint64_t hash = 0;
  int cluster = 0;  // Counted from 1; 0 if it never ran.
  int cache = 0;    // Numbers the cache that it began with; one that is lost gets a new number.
  std::optional<Real> from_cache;
  Size size = Size::xsmall;
  bool spilled = false;
  bool failed = false;  // It timed out, or the warehouse could not resume.
  bool by_daemon = false;
};

struct WarehouseTotals {
  Credits credits;
  Credits idle_credits;     // Billed while no statement ran.
  Duration uptime{};        // With any cluster running.
  Duration cluster_time{};  // Summed over clusters.
  int resumes = 0;
  int failed = 0;
  Waits latency;   // From submission to end, for each statement that finished.
  Waits queueing;  // From submission to start, provisioning included.
};

// One step of the timeline: its credits, and the most that it saw of everything else.
struct Sample {
  WallTime start;
  Credits credits;
  Size size = Size::xsmall;
  int clusters = 0;
  int running = 0;
  int queued = 0;
};

// A virtual warehouse: its queue, its clusters and its bill. It also works alone, with no World.
class Warehouse {
 public:
  using OnFinish = std::function<void(const Finished&)>;

  Warehouse(WarehouseSpec spec, WallTime now);

  // The id for statements that history shows under this job name.
  std::uint32_t label(std::string_view job);
  void feed(Stream<Statement> statements);
  // A time in the past means now. Callbacks may submit more.
  void submit(Statement statement, OnFinish on_finish = {});
  // Submits `count` statements now, each taking `runtime` at the present size, however many run.
  void run(Duration runtime, int count = 1);
  // Called for every statement.
  void watch(OnFinish on_finish) { watcher_ = std::move(on_finish); }

  // The daemon's writes and other people's take the same path.
  std::optional<Failure> alter(const WarehouseChange& change);
  std::optional<Failure> suspend();
  std::optional<Failure> resume();
  // A resource monitor suspends it, and refuses to let it resume.
  void block(bool blocked);

  void advance(WallTime to);
  [[nodiscard]] WallTime now() const { return now_; }
  [[nodiscard]] WallTime next_event() const { return next_event_; }
  // Someone waits for a statement's end, so a World must stop at each event.
  [[nodiscard]] bool awaited() const { return !awaited_.empty(); }
  // No statement runs, waits or is still to come.
  [[nodiscard]] bool drained() const;

  // The present settings. Change size, clusters and the like through alter().
  [[nodiscard]] const WarehouseSpec& spec() const { return spec_; }
  WarehouseSpec& spec() { return spec_; }
  [[nodiscard]] Size size() const { return spec_.size; }
  [[nodiscard]] WarehouseState state() const;
  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] int queued() const { return static_cast<int>(queue_.size()); }
  [[nodiscard]] int started_clusters() const;
  [[nodiscard]] WarehouseReading reading() const;

  // What is owed if everything stopped now.
  [[nodiscard]] Credits credits() const;
  [[nodiscard]] WarehouseTotals totals() const;
  [[nodiscard]] std::vector<Sample> timeline() const;
  // The latest `limit` statements that ended after `since`, oldest first.
  [[nodiscard]] std::vector<HistoryRow> history(WallTime since, int limit) const;
  // Whole hours of the last 40 days in which something was billed.
  [[nodiscard]] const std::deque<MeteredHour>& metering() const { return metering_; }

 private:
  struct Running {
    std::uint64_t id;
    DataId reads;
    Finished outcome;
  };
  struct Cluster {
    ClusterBill bill;
    int billed_nodes = 0;
    bool on = false;
    bool retiring = false;     // It takes no statement, and stops with its last one.
    std::optional<Size> size;  // What a statement that starts now gets; none until provisioned.
    WallTime ready_at = end_of_time;  // When compute that is being added arrives.
    Cache cache;
    int cache_number = 0;
    Sharing<Running> running;
    std::array<int, size_count> running_at{};

    [[nodiscard]] bool active() const { return on && !retiring; }
  };
  struct Waiting {
    Statement statement;
    std::uint64_t id;
  };

  // Statements, in warehouse.cpp.
  void settle();
  void arrive();
  void dispatch();
  void begin(const Waiting& waiting, Cluster& cluster);
  void finish(std::uint64_t id, const Finished& outcome);
  bool end_one_running();
  void fail_first_queued();
  Cluster* cluster_with_room();
  [[nodiscard]] WallTime queue_deadline() const;

  // Clusters, in warehouse_clusters.cpp.
  void start_cluster();
  void retire_cluster();
  void set_size(Cluster& cluster, Size size);
  void rebill(Cluster& cluster);
  void provision();
  void resize(Size size);
  void scale();
  [[nodiscard]] bool queue_repays_cluster() const;
  [[nodiscard]] WallTime next_cluster_event() const;
  [[nodiscard]] int active_clusters() const;
  [[nodiscard]] CountRange cluster_range() const;
  [[nodiscard]] WallTime scale_out_time() const;
  [[nodiscard]] WallTime auto_suspend_time() const;
  [[nodiscard]] std::optional<Failure> refusal_of(const WarehouseChange& change) const;

  // Accounts, in warehouse_accounts.cpp.
  void pass_time(WallTime to);
  void close_hour();
  void close_sample();
  void note_peaks();
  void record(const Finished& outcome);

  WarehouseSpec spec_;
  WallTime now_;
  WallTime created_on_;
  std::optional<WallTime> resumed_on_;
  bool blocked_ = false;
  bool settling_ = false;
  WallTime next_event_ = end_of_time;

  Arrivals<Statement> arrivals_;
  std::deque<Waiting> queue_;
  int running_ = 0;
  std::map<std::uint64_t, OnFinish> awaited_;
  OnFinish watcher_;
  WallTime idle_since_;

  std::vector<Cluster> clusters_;
  int caches_made_ = 0;
  WallTime last_scale_out_{};
  WallTime next_load_check_ = end_of_time;
  int peak_load_ = 0;  // Since the last check.
  int calm_checks_ = 0;

  WarehouseTotals totals_;
  Duration busy_node_time_{};
  std::vector<std::string> labels_{""};
  std::map<std::string, std::uint32_t, std::less<>> label_ids_;
  std::deque<Finished> history_;
  std::deque<MeteredHour> metering_;
  WallTime hour_end_;
  Credits credits_before_hour_;
  std::vector<Sample> timeline_;
  WallTime sample_end_ = end_of_time;
  Credits credits_before_sample_;
};

}  // namespace breakeven::sim

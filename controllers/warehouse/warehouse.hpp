#pragma once

#include "controllers/target/target.hpp"
#include "controllers/warehouse/arbiter.hpp"
#include "controllers/warehouse/clusters.hpp"
#include "controllers/warehouse/history_pace.hpp"
#include "controllers/warehouse/idle.hpp"
#include "controllers/warehouse/job_book.hpp"
#include "controllers/warehouse/job_sizing.hpp"
#include "controllers/warehouse/load_sizing.hpp"
#include "controllers/warehouse/meter.hpp"
#include "controllers/warehouse/poll_plan.hpp"
#include "controllers/warehouse/recurring.hpp"

namespace breakeven::warehouse {

// One warehouse. It feeds readings to the policies, puts their proposals to the arbiter, and sends
// the difference. Its parts are in warehouse_*.cpp.
class Warehouse : public Target {
 public:
  Warehouse(std::string name, PollPlan& polls);

  // Never called for one that has left the config; its record says how to restore it.
  void configure(const WarehouseSettings& settings, bool dry_run);
  [[nodiscard]] const WarehouseSettings& settings() const { return settings_; }

  // Each poll of the account ends in one of these. `reading` is null if SHOW did not list it.
  void on_reading(Tick& tick, const WarehouseReading* reading);
  void on_poll_failed(const Failure& failure);
  void on_tasks(Tick& tick, std::vector<TaskRun> tasks);
  void on_active_jobs(Tick& tick, const std::vector<ActiveJob>& jobs);

  [[nodiscard]] const std::optional<WarehouseReading>& reading() const { return reading_; }
  // By the daemon's own meter. It starts again from zero if the warehouse is made anew.
  [[nodiscard]] Credits spent() const { return learned_.meter.totals().spent; }
  // Whether a query of ours would neither wake it nor delay anyone.
  [[nodiscard]] bool can_host_query(Now now) const;
  // Whether knowing when tasks are due could change its size.
  [[nodiscard]] bool predicts() const;
  void set_restraint(Restraint restraint) { restraint_ = restraint; }

  [[nodiscard]] bool at_rest() const override;
  [[nodiscard]] std::optional<Refusal> check(const Pin& pin, bool force) const override;

  [[nodiscard]] OverrideReceipt price(const Pin& pin) const override;

 private:
  static constexpr Duration slowest_poll = 30s;
  static constexpr Duration stale_after = 60s;
  // Between a job's statements its warehouse is idle, but more are coming.
  static constexpr Duration idle_under_lease = 45s;
  static constexpr Duration lease_linger = 10s;
  static constexpr Duration prediction_lead = 30s;

  // The record that lets any later daemon undo what this one did.
  struct Ledger {
    std::optional<WallTime> created_on;
    SharedSettings shared;
    int cluster_minimum = 1;
    Duration idle_hold{};
    bool dry_run = false;
    std::optional<Size> size;
    std::optional<SizeRange> sizes;
    std::optional<CountRange> clusters;
    std::optional<ScalingPolicy> scaling_policy;

    static void fields(auto& self, auto& field) {
      field("created_on", self.created_on);
      field("shared", self.shared);
      field("cluster_minimum", self.cluster_minimum);
      field("idle_hold", self.idle_hold);
      field("dry_run", self.dry_run);
      field("size", self.size);
      field("sizes", self.sizes);
      field("clusters", self.clusters);
      field("scaling_policy", self.scaling_policy);
    }
  };

  // All that belongs to this incarnation of the warehouse.
  struct Learned {
    Meter meter;
    Timeline timeline;
    IdlePolicy idle;
    LoadSizing load;
    ClusterPolicy clusters;
    RecurringJobs recurring;
    JobBook jobs;
    HistoryPace history;
  };

  void load_record(Tick& tick, const Record& record) override;
  void on_answer(Tick& tick, const SentCommand& sent, Answer& answer) override;
  SteadyTime decide(Tick& tick) override;
  void describe(Now now, TargetStatus& status) const override;
  void on_lease_end(Tick& tick, const Lease& lease, bool succeeded) override;

  // warehouse.cpp: from proposals to a standing reason and the next poll.
  void set_terms(const Tick& tick);
  [[nodiscard]] Proposals proposals(Now now);
  [[nodiscard]] std::optional<Why> why_unmanaged(Now now) const;
  [[nodiscard]] const char* why_never_suspended() const;
  [[nodiscard]] Duration time_to_suspend(Now now) const;
  void explain(Tick& tick);
  void plan_poll(Now now);
  void save_changes(Tick& tick);

  // warehouse_observe.cpp: readings and history.
  void observe_settings(Tick& tick);
  void observe_load(Tick& tick, Duration elapsed);
  void read_extras(Tick& tick);
  void on_history(Tick& tick, const ReadHistory& asked, Answer& answer);
  void learn_episode(const Episode& episode);

  // warehouse_writes.cpp: the one ALTER or SUSPEND.
  [[nodiscard]] WarehouseChange difference() const;
  [[nodiscard]] bool size_can_wait(Now now, Size size) const;
  void alter(Tick& tick, bool lease_planned);
  [[nodiscard]] Why why_alter(const WarehouseChange& change) const;
  void suspend_if_idle(Tick& tick);
  void on_altered(const WarehouseChange& change);

  // warehouse_leases.cpp: callers' leases and our own.
  bool plan_leases(Tick& tick);
  [[nodiscard]] LeasePlan plan_for(Now now, const LeaseTerms& terms, Lease::Origin origin) const;
  void propose_for_leases(Proposals& proposals) const;
  void watch_leases(Tick& tick, Duration elapsed);
  void grant_leases(Tick& tick);
  void tend_prediction(Tick& tick);
  Lease& take_own_lease(Tick& tick, Lease::Origin origin, const std::string& key, LeaseTerms terms);
  [[nodiscard]] const Lease* largest_lease() const;

  // The last reading was asked for after our last write had settled.
  [[nodiscard]] bool fresh() const { return !writing() && seen_poll_ >= first_fresh_poll_; }
  [[nodiscard]] bool announced() const;
  // Work that took no lease has run lately.
  [[nodiscard]] bool has_other_work(Now now) const {
    return learned_.load.saw_work_since(now.steady - 10min);
  }
  [[nodiscard]] bool missing() const { return times_missing_ > 0; }

  PollPlan& polls_;
  WarehouseSettings settings_;
  Terms terms_;
  Ledger ledger_;
  bool ledger_changed_ = true;
  Learned learned_;
  Restraint restraint_ = Restraint::none;
  Scheduled scheduled_;
  Wanted wanted_;

  std::optional<WarehouseReading> reading_;
  std::optional<Observation> seen_;
  std::optional<std::string> problem_;  // Why the last poll gave no sight.
  int times_missing_ = 0;               // From SHOW, in a row.
  std::optional<SteadyTime> started_;
  std::uint64_t seen_poll_ = 0;
  std::uint64_t first_fresh_poll_ = 0;
  bool must_observe_ = false;  // The last write's outcome is in doubt.
  SteadyTime last_busy_ = long_ago;
  SteadyTime busy_since_ = long_ago;
  SteadyTime meter_saved_ = long_ago;
  Credits saved_spend_;

  std::optional<WarehouseParameters> parameters_;
  SteadyTime parameters_due_ = long_ago;

  WarehouseChange pretended_;  // What a dry run has printed.
  bool pretended_suspension_ = false;

  std::optional<Size> lease_size_left_;  // The size that the last lease left behind.
  bool may_borrow_size_ = false;
  SteadyTime linger_until_ = long_ago;
  std::uint64_t first_poll_after_lease_ = 0;
  QueueWatch lease_queue_;
  std::optional<Prediction> prediction_;
  WallTime predicted_until_;
  std::set<std::string> active_jobs_;
};

}  // namespace breakeven::warehouse

namespace breakeven {
using warehouse::Warehouse;
}  // namespace breakeven

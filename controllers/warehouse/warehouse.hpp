#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controllers/target/target.hpp"
#include "controllers/warehouse/account_state.hpp"
#include "controllers/warehouse/actuator.hpp"
#include "controllers/warehouse/history_reader.hpp"
#include "controllers/warehouse/jobs/matillion_jobs.hpp"
#include "controllers/warehouse/observer.hpp"
#include "controllers/warehouse/policies/policies.hpp"
#include "controllers/warehouse/recorder.hpp"

namespace breakeven::warehouse {

// One warehouse. It passes each reading from the observer to the policies, their proposals to the
// arbiter, and its plan to the actuator.
class Warehouse : public Target {
 public:
  static constexpr std::string_view record_kind = Recorder::warehouse_kind;

  Warehouse(std::string name, Tick& tick, AccountState& account);

  void configure(Tick& tick, const WarehouseSettings& settings);
  static bool is_same_as(const WarehouseSettings& /*settings*/) { return true; }
  [[nodiscard]] const WarehouseSettings& settings() const { return settings_; }
  // A reload says that other writers have been dealt with.
  void end_yields() { parts_->actuator.shared().end_yields(); }
  // Returns whether it has changed.
  bool set_restraint(Restraint restraint) {
    return std::exchange(restraint_, restraint) != restraint;
  }

  // Each poll of the account ends in one of these. `reading` is null if SHOW did not list it.
  void on_reading(Tick& tick, SteadyTime asked, const WarehouseReading* reading);
  void on_poll_failed(const Failure& failure) { freshness().on_failure(failure.message); }
  void on_active_jobs(Tick& tick, const std::vector<ActiveJob>& jobs);

  [[nodiscard]] const std::optional<WarehouseReading>& reading() const { return reading_; }
  // By the daemon's own meter. It starts again from zero if the warehouse is made anew.
  [[nodiscard]] Credits spent() const { return parts_->observer.meter().totals().spent; }
  // Whether a query of ours would neither wake it nor delay anyone.
  [[nodiscard]] bool can_host_query(Now now) const;
  // Whether knowing when jobs are due could change its size.
  [[nodiscard]] bool predicts() const;

  [[nodiscard]] std::vector<Unrest> unrest(const Tick& tick) const override;
  [[nodiscard]] bool can_be_forgotten(const Tick& tick) const override;
  [[nodiscard]] std::vector<Record> undo_records() const override;

 private:
  // All that a warehouse made again under the same name does not inherit.
  struct Parts {
    Observer observer;
    HistoryReader history;
    Policies policies;
    Actuator actuator;
    Recorder recorder;
    Terms terms;
    Needs needs;
    std::optional<WallTime> created_on;
  };

  void load_record(Tick& tick, const Record& record) override;
  void on_answer(Tick& tick, const SentCommand& sent, Answer& answer) override;
  SteadyTime decide(Tick& tick, const std::vector<EndedLease>& ended) override;
  void describe(Now now, TargetStatus& status) const override;
  [[nodiscard]] std::optional<Refusal> check(const Pin& added, const Pin& all,
                                             bool force) const override;
  [[nodiscard]] OverrideReceipt quote(Now now, const Pin& added, const Pin& all) const override;
  [[nodiscard]] Pin within_limits(Pin pin) const override;
  void on_override(const Pin& added) override;

  void start_afresh(Now now);
  void set_dry_run(bool dry_run);
  void set_terms(const Tick& tick);
  void observe(Tick& tick);
  void on_history(Tick& tick, const ReadHistory& asked, Answer& answer);
  [[nodiscard]] Proposals propose(Tick& tick, const Observation& seen, const Present& present);
  void act(Tick& tick, const Observation& seen);
  void explain(Tick& tick, Plan& plan);
  void read_extras(Tick& tick);

  [[nodiscard]] std::optional<Why> why_unmanageable() const;
  [[nodiscard]] WarehouseRecord record() const;

  AccountState& account_;
  WarehouseSettings settings_;
  Restraint restraint_ = Restraint::none;
  std::optional<WarehouseReading> reading_;
  int times_missing_ = 0;  // From SHOW, in a row.
  std::optional<Parts> parts_;
  MatillionJobs matillion_jobs_;
};

}  // namespace breakeven::warehouse

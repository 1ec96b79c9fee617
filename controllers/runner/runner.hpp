#pragma once

#include <optional>
#include <string>

#include "controllers/runner/arbiter.hpp"
#include "controllers/runner/count_watch.hpp"
#include "controllers/runner/pause_quota.hpp"
#include "controllers/runner/planner.hpp"
#include "controllers/runner/protection.hpp"
#include "controllers/runner/scale_in.hpp"
#include "controllers/target/target.hpp"

namespace breakeven {

// A service of identical instances that run pipeline tasks.
class Runner : public Target {
 public:
  // The record from which a runner that has left the config is rebuilt.
  static constexpr std::string_view record_kind = "runner";

  Runner(std::string name, runner::PauseQuota& pause_quota);
  void configure(const RunnerSettings& settings, bool dry_run);

  [[nodiscard]] bool at_rest() const override;
  [[nodiscard]] std::optional<Refusal> check(const Pin& pin, bool force) const override;
  [[nodiscard]] OverrideReceipt price(const Pin& pin) const override;

 private:
  // runner.cpp: records, readings and status.
  void load_record(Tick& tick, const Record& record) override;
  void on_answer(Tick& tick, const SentCommand& sent, Answer& answer) override;
  SteadyTime decide(Tick& tick) override;
  void describe(Now now, TargetStatus& status) const override;
  void on_reading(Tick& tick, const SentCommand& sent, RunnerReading reading);
  SteadyTime poll(Tick& tick);
  void save_changes(Tick& tick);
  [[nodiscard]] bool fresh(SteadyTime now) const;
  [[nodiscard]] bool paused_by_others() const { return pool_.paused() && !pause_; }

  // runner_steering.cpp: from proposals to a count.
  void steer(Tick& tick);
  [[nodiscard]] runner::Claims claims(Now now) const;
  [[nodiscard]] Authority authority() const;
  void grow(Tick& tick, const runner::Proposal& wanted);
  void grow_blindly(Tick& tick, const runner::Proposal& wanted);
  void shrink(Tick& tick, const runner::Proposal& wanted);
  [[nodiscard]] std::string obstacle_to_shrinking(SteadyTime now) const;
  void advise(Tick& tick, const runner::Proposal& wanted);
  [[nodiscard]] bool worth_saying(Now now, int count) const;
  void forget_what_was_said(WallTime now);
  bool set_count(Tick& tick, int count, Why why);

  // runner_guard.cpp: protection.
  void guard_busy_instances(Tick& tick);
  bool deployment_overdue(Tick& tick);
  bool set_protection(Tick& tick, runner::ProtectionChange change, Authority authority);
  [[nodiscard]] std::optional<runner::Proposal> stranded(const Tick& tick) const;

  // runner_scale_in.cpp: the stored sequence.
  void begin_scale_in(Tick& tick, runner::Cut cut, const runner::Proposal& wanted);
  void print_scale_in(Tick& tick, const runner::Cut& cut, const runner::Proposal& wanted);
  void continue_scale_in(Tick& tick);
  void take_next_step(Tick& tick, const runner::Proposal& wanted);
  void await_victims(Tick& tick);
  void end_scale_in(Tick& tick, const std::string& obstacle = {});
  void on_scale_in_failure(Tick& tick, const Action& action, const Failure& failure);
  [[nodiscard]] Why why_scale_in(const runner::Cut& cut, const runner::Proposal& wanted) const;

  // runner_pause.cpp
  void begin_pause(Tick& tick);
  void end_pause(Tick& tick);
  void on_pause_answer(Tick& tick, bool pausing, const Failure* failure);
  void alert_paused(Tick& tick, const std::string& problem);

  // runner_leases.cpp
  [[nodiscard]] std::optional<runner::Proposal> reserved() const;
  void plan_leases();
  void answer_leases(Tick& tick);

  // The count that a dry run or advice last named.
  struct Said {
    std::optional<int> count;
    WallTime at;

    static void fields(auto& self, auto& field) {
      field("count", self.count);
      field("at", self.at);
    }
  };

  runner::PauseQuota& pause_quota_;
  RunnerSettings settings_;
  bool configured_ = false;
  bool settings_saved_ = false;

  runner::Pool pool_;
  runner::LoadGauge gauge_;
  std::optional<runner::Load> load_;  // None while it is unknown.
  runner::Planner planner_;
  SteadyTime history_saved_ = long_ago;
  SteadyTime pipelines_due_ = long_ago;
  bool schedules_unreadable_ = false;
  runner::CountWatch watch_;
  runner::CountWatch::State saved_watch_;
  std::optional<int> wanted_;
  double load_beside_leases_ = 0;
  Said said_;
  runner::Ids protections_printed_;

  std::optional<runner::ScaleIn> scale_in_;
  std::optional<runner::Pause> pause_;
  Backoff scale_in_backoff_{2min, 30min};
  SteadyTime next_scale_in_ = long_ago;
  std::optional<WallTime> deploying_since_;
  bool deployment_alerted_ = false;

  bool polling_ = false;
  Duration poll_period_ = 10s;
  std::optional<SteadyTime> woke_;  // Its first step.
  SteadyTime polled_ = long_ago;
  SteadyTime next_poll_ = long_ago;
  SteadyTime stepped_ = long_ago;
  Backoff poll_backoff_{2s, 1min};
  std::string poll_problem_;
};

}  // namespace breakeven

#pragma once

#include <optional>
#include <string>

#include "controllers/engine/target.hpp"
#include "controllers/runner/arbiter.hpp"
#include "controllers/runner/count_watch.hpp"
#include "controllers/runner/pause_quota.hpp"
#include "controllers/runner/planner.hpp"
#include "controllers/runner/protection.hpp"
#include "controllers/runner/scale_in.hpp"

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
  void load_record(Turn& turn, const Record& record) override;
  void on_answer(Turn& turn, const Errand& errand, Answer& answer) override;
  SteadyTime decide(Turn& turn) override;
  void describe(Now now, TargetStatus& status) const override;
  void on_reading(Turn& turn, const Errand& errand, RunnerReading reading);
  SteadyTime poll(Turn& turn);
  void save_changes(Turn& turn);
  [[nodiscard]] bool fresh(SteadyTime now) const;
  [[nodiscard]] bool paused_by_others() const { return fleet_.paused() && !pause_; }

  // runner_steering.cpp: from proposals to a count.
  void steer(Turn& turn);
  [[nodiscard]] runner::Claims claims(Now now) const;
  [[nodiscard]] Authority authority() const;
  void grow(Turn& turn, const runner::Proposal& wanted);
  void grow_blindly(Turn& turn, const runner::Proposal& wanted);
  void shrink(Turn& turn, const runner::Proposal& wanted);
  [[nodiscard]] std::string obstacle_to_shrinking(SteadyTime now) const;
  void advise(Turn& turn, const runner::Proposal& wanted);
  [[nodiscard]] bool worth_saying(Now now, int count) const;
  void forget_what_was_said(WallTime now);
  bool set_count(Turn& turn, int count, Why why);

  // runner_guard.cpp: protection.
  void guard_busy_instances(Turn& turn);
  bool deployment_overdue(Turn& turn);
  bool set_protection(Turn& turn, runner::ProtectionChange change, Authority authority);
  [[nodiscard]] std::optional<runner::Proposal> stranded(const Turn& turn) const;

  // runner_scale_in.cpp: the stored sequence.
  void begin_scale_in(Turn& turn, runner::Cut cut, const runner::Proposal& wanted);
  void print_scale_in(Turn& turn, const runner::Cut& cut, const runner::Proposal& wanted);
  void continue_scale_in(Turn& turn);
  void take_next_step(Turn& turn, const runner::Proposal& wanted);
  void await_victims(Turn& turn);
  void end_scale_in(Turn& turn, const std::string& obstacle = {});
  void on_scale_in_failure(Turn& turn, const Action& action, const Failure& failure);
  [[nodiscard]] Why why_scale_in(const runner::Cut& cut, const runner::Proposal& wanted) const;

  // runner_pause.cpp
  void begin_pause(Turn& turn);
  void end_pause(Turn& turn);
  void on_pause_answer(Turn& turn, bool pausing, const Failure* failure);
  void alert_paused(Turn& turn, const std::string& problem);

  // runner_leases.cpp
  [[nodiscard]] std::optional<runner::Proposal> reserved() const;
  void plan_leases();
  void answer_leases(Turn& turn);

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

  runner::Fleet fleet_;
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

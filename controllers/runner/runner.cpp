#include "controllers/runner/runner.hpp"

#include "controllers/runner/abilities.hpp"
#include "controllers/runner/stored_settings.hpp"
#include "core/fields.hpp"
#include "core/reasons/runner.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {
namespace {

constexpr Duration shortest_poll_period = 10s;
// A poll makes two calls to an ECS bucket that refills at 20 a second; a third is left to others.
constexpr Duration poll_spacing = 150ms;
constexpr Duration sequence_poll_period = 1s;
constexpr Duration history_save_period = 10min;

// Spreads the first polls of a large fleet, and with them all later ones.
Duration first_poll_delay(const std::string& name, const Settings& settings) {
  const auto place = std::ranges::find(settings.runners, name, &RunnerSettings::name);
  return place == settings.runners.end() ? 0s : poll_spacing * (place - settings.runners.begin());
}

}  // namespace

Runner::Runner(std::string name, runner::PauseQuota& pause_quota)
    : Target(std::move(name)), pause_quota_(pause_quota) {}

void Runner::configure(const RunnerSettings& settings, bool dry_run) {
  if (configured_ && settings.address->platform != settings_.address->platform) watch_ = {};
  if (configured_ && *settings.address != *settings_.address) {
    pool_ = {};
    load_.reset();
    next_poll_ = long_ago;
  }
  if (configured_ && dry_run != this->dry_run()) said_ = {};
  settings_ = settings;
  settings_.dry_run = dry_run;
  settings_.pause = settings.pause && runner::knows_agent(settings);
  configured_ = true;
  settings_saved_ = false;
  set_dry_run(dry_run);
}

void Runner::load_record(Tick& tick, const Record& record) {
  const Fields& fields = *record.fields;
  const auto steady_of = [&](WallTime time) {
    return std::min(tick.now.steady, tick.now.steady_at(time));
  };
  if (record.kind == record_kind) {
    settings_saved_ = !configured_ || fields == runner::store_settings(settings_);
    if (!configured_)
      configure(runner::settings_from(fields),
                tick.settings.dry_run || runner::settings_from(fields).dry_run);
  } else if (record.kind == "runner_count") {
    saved_watch_ = from_fields<runner::CountWatch::State>(fields);
    watch_.restore(saved_watch_);
  } else if (record.kind == "runner_demand") {
    planner_.history().restore(fields);
  } else if (record.kind == "runner_pipelines") {
    planner_.pipelines().restore(from_fields<runner::Pipelines::Memory>(fields));
  } else if (record.kind == "runner_said") {
    said_ = from_fields<Said>(fields);
  } else if (record.kind == "runner_deployment") {
    stored::Reader{fields}("since", deploying_since_);
  } else if (record.kind == "runner_scale_in") {
    scale_in_ = from_fields<runner::ScaleIn>(fields);
    scale_in_->started = steady_of(scale_in_->began);
    scale_in_->inherited = true;
  } else if (record.kind == "runner_pause") {
    pause_ = from_fields<runner::Pause>(fields);
    pause_->started = steady_of(pause_->began);
    pause_->lands_by = tick.now.steady + runner::late_arrival;
  }
}

void Runner::on_answer(Tick& tick, const SentCommand& sent, Answer& answer) {
  const SteadyTime now = tick.now.steady;
  const Action& action = sent.command.action;
  const auto* failure = std::get_if<Failure>(&answer);
  if (const auto* poll = std::get_if<PollRunner>(&action)) {
    polling_ = false;
    auto* reading = std::get_if<RunnerReading>(&answer);
    if (reading == nullptr) {
      const Failure problem = failure ? *failure : Failure{Fault::malformed, "no reading"};
      poll_problem_ = problem.message;
      poll_backoff_.fail(now, problem);
    } else if (*poll->runner == *settings_.address) {
      on_reading(tick, sent, std::move(*reading));
    }
  } else if (std::holds_alternative<ReadPipelineRuns>(action)) {
    pipelines_due_ = now + runner::Pipelines::read_period;
    if (auto* runs = std::get_if<std::vector<PipelineRun>>(&answer)) {
      planner_.pipelines().set_runs(tick.now.wall, std::move(*runs), settings_.start_delay);
    } else if (failure && !schedules_unreadable_) {
      note(tick, {&reason::schedules_unreadable, {{"problem", failure->message}}});
    }
    schedules_unreadable_ = failure != nullptr;
  } else if (std::holds_alternative<SetCount>(action)) {
    watch_.on_settled(now, failure == nullptr);
    next_poll_ = std::min(next_poll_, now + 2s);
  } else if (const auto* change = std::get_if<SetProtection>(&action); change && !failure) {
    pool_.set_protected(change->release, false, now);
    pool_.set_protected(change->protect, true, sent.asked);
    if (scale_in_ && sent.asked >= scale_in_->started) scale_in_->keepers = change->protect;
  } else if (const auto* set = std::get_if<SetPaused>(&action)) {
    on_pause_answer(tick, set->paused, failure);
  }
  if (failure && scale_in_ && is_write(action)) on_scale_in_failure(tick, action, *failure);
}

void Runner::on_reading(Tick& tick, const SentCommand& sent, RunnerReading reading) {
  poll_backoff_.succeed();
  poll_problem_.clear();
  if (reading.desired < 0) reading.desired.reset();
  if (reading.desired && (dry_run() || runner::runs_on<AdvicePlatform>(settings_))) {
    watch_.adopt(*reading.desired, settings_.count.min);
  } else if (reading.desired) {
    const int need = reading.desired == watch_.count()
                         ? 0
                         : std::max(runner::need_of(claims(tick.now)).count,
                                    runner::held_instances(pool_, settings_));
    const auto change =
        watch_.observe(tick.now, sent.asked, *reading.desired, need, settings_.count.min);
    if (change) note(tick, *change);
  } else if (!watch_.count() && runner::runs_on<CommandPlatform>(settings_)) {
    // With no `get` program, the count is what answers, until we have set one.
    const auto answering = std::ranges::count_if(
        reading.instances, [](const InstanceReading& one) { return one.tasks.has_value(); });
    if (answering > 0) watch_.adopt(static_cast<int>(answering), settings_.count.min);
  }
  pool_.observe(tick.now, sent.asked, std::move(reading),
                watch_.count() ? watch_.count() : said_.count, settings_);

  if (runner::knows_agent(settings_) && !removed() && tick.now.steady >= pipelines_due_) {
    read(tick, ReadPipelineRuns{settings_.address});
    pipelines_due_ = never;
  }

  // A pause empties the instances and fills the queue, so it says nothing about the load.
  if (pool_.paused()) {
    if (pause_) {
      pause_->seen = true;
    } else {
      load_.reset();
    }
    return;
  }
  load_ = gauge_.measure(tick.now.steady, pool_, settings_);
  if (load_) planner_.observe(tick.now.wall, *load_, pool_, settings_);
}

SteadyTime Runner::decide(Tick& tick) {
  stepped_ = tick.now.steady;
  poll_period_ = std::max(shortest_poll_period, poll_spacing * std::ssize(tick.settings.runners));
  if (!woke_) {
    woke_ = history_saved_ = tick.now.steady;
    next_poll_ = *woke_ + first_poll_delay(name(), tick.settings);
  }
  if (pin().count || (pin().rest && !watch_.state().zeroed)) watch_.overrule();
  plan_leases();
  if (scale_in_) continue_scale_in(tick);
  if (!scale_in_) {
    if (pause_) end_pause(tick);
    steer(tick);
  }
  answer_leases(tick);
  save_changes(tick);
  return poll(tick);
}

SteadyTime Runner::poll(Tick& tick) {
  const SteadyTime now = tick.now.steady;
  SteadyTime due = next_poll_;
  if (scale_in_) {
    // Each step of the sequence waits for a reading that was asked for after the step before.
    const SteadyTime step = std::max({settled_at(), scale_in_->started});
    const bool unconfirmed = scale_in_->paused_seen != never && polled_ < scale_in_->paused_seen;
    due = writing() || scale_in_->gone_seen != never ? never
          : polled_ < step || unconfirmed            ? now
                                                     : polled_ + sequence_poll_period;
  } else if (pause_ && pause_->resumed != never) {
    due = std::min(due, std::max(polled_, pause_->resumed) + 5s);
  }
  due = std::max(due, poll_backoff_.until());
  if (!polling_ && now >= due) {
    // Matillion allows few calls, so it is asked afresh only while its answer decides a step.
    const bool confirm = scale_in_ ? settings_.pause && !scale_in_->lowered : pause_.has_value();
    read(tick, PollRunner{settings_.address, confirm});
    polling_ = true;
    polled_ = now;
    next_poll_ = now + poll_period_;
  }
  // Deadlines hold even while a poll hangs.
  const SteadyTime check = now + (scale_in_ || pause_ ? sequence_poll_period : poll_period_);
  return polling_ ? check : std::min(due, check);
}

void Runner::save_changes(Tick& tick) {
  if (!std::exchange(settings_saved_, true)) {
    save(tick, std::string(record_kind), "", runner::store_settings(settings_));
  }
  if (watch_.state() != saved_watch_) {
    saved_watch_ = watch_.state();
    save(tick, "runner_count", "", to_fields(saved_watch_));
  }
  if (tick.now.steady < history_saved_ + history_save_period && !tick.gate.stopping()) return;
  history_saved_ = tick.now.steady;
  for (auto& [key, page] : planner_.history().take_changed()) {
    save(tick, "runner_demand", key, std::move(page));
  }
  if (const auto* memory = planner_.pipelines().take_changed()) {
    save(tick, "runner_pipelines", "", to_fields(*memory));
  }
}

bool Runner::fresh(SteadyTime now) const { return now < pool_.asked() + 3 * poll_period_ + 15s; }

bool Runner::at_rest() const {
  if (scale_in_ || pause_ || writing()) return false;
  if (dry_run() || runner::runs_on<AdvicePlatform>(settings_)) return true;
  if (!fresh(stepped_) || pool_.asked() < settled_at()) return false;
  if (runner::picks_victims(settings_) && !runner::release_all(pool_).release.empty()) return false;
  // No wait would make it safe to lower such a runner, so one that is leaving is left as it is.
  const bool stuck = removed() && !runner::can_prove_idle(settings_);
  return stuck || watch_.state().zeroed || watch_.count() == settings_.count.min;
}

std::optional<Refusal> Runner::check(const Pin& pin, bool force) const {
  const auto refuse = [](std::string why) {
    return Refusal{Refusal::Kind::invalid, std::move(why)};
  };
  if (pin.size || pin.min_clusters || pin.max_clusters) {
    return refuse(name() + " is a runner, which has no size or clusters. Give a count.");
  }
  if (!pin.count) return {};
  constexpr int most_instances = 5'000;  // ECS's limit for one service.
  if (*pin.count < 0 || *pin.count > most_instances) {
    return refuse("A count must be from 0 to " + std::to_string(most_instances) + ".");
  }
  if (force || settings_.count.contains(*pin.count)) return {};
  return refuse("Count " + std::to_string(*pin.count) + " is outside the limits of " + name() +
                ", " + std::to_string(settings_.count.min) + " to " +
                std::to_string(settings_.count.max) + ". An operator can force it.");
}

OverrideReceipt Runner::price(const Pin& pin) const {
  if (!pin.count || !watch_.count()) return {};
  return {.added_dollars = settings_.instance_hour_cost * (*pin.count - *watch_.count())};
}

void Runner::describe(Now now, TargetStatus& status) const {
  RunnerStatus detail{.desired = watch_.count(),
                      .wanted = wanted_,
                      .paused = pool_.paused(),
                      .limits = settings_.count,
                      .tasks_per_instance = settings_.tasks_per_instance};
  if (pool_.seen()) {
    status.age = now.steady - pool_.asked();
    const int billed = std::max(watch_.count().value_or(0), pool_.size() + pool_.stopping());
    detail.ready = pool_.ready();
    detail.starting = std::max(0, watch_.count().value_or(0) - pool_.ready());
    detail.busy = pool_.busy();
    detail.queued = pool_.reading().queued;
    detail.queue_estimated = !detail.queued && load_ && pool_.gap().empty();
    if (detail.queue_estimated) detail.queued = load_->queued;
    detail.cost = settings_.instance_hour_cost * billed;
    detail.above_rest = settings_.instance_hour_cost * std::max(0, billed - settings_.count.min);
  }
  status.detail = detail;
  if (pause_ && pause_->alerted) {
    status.health = Health::failing;
  } else if (!pool_.seen() && poll_problem_.empty()) {
    status.health = Health::starting;
  } else {
    status.health = fresh(now.steady) && pool_.gap().empty() ? Health::ok : Health::stale;
  }
}

}  // namespace breakeven

#include "controllers/warehouse/warehouse.hpp"

#include "core/fields.hpp"
#include "core/reasons/target.hpp"
#include "core/reasons/warehouse.hpp"
#include "core/text.hpp"

namespace breakeven::warehouse {
namespace {

// An estimate of the cloud-services cost of one SHOW.
constexpr Credits poll_cost{3e-5};

}  // namespace

Warehouse::Warehouse(std::string name, PollPlan& polls) : Target(std::move(name)), polls_(polls) {}

void Warehouse::configure(const WarehouseSettings& settings, bool dry_run) {
  settings_ = settings;
  if (dry_run != this->dry_run()) {
    pretended_ = {};
    pretended_suspension_ = false;
  }
  set_dry_run(dry_run);
  ledger_.shared.size.end_quarrel();
  ledger_.shared.clusters.end_quarrel();
  ledger_.shared.policy.end_quarrel();
  ledger_changed_ = true;
  parameters_due_ = long_ago;
}

void Warehouse::load_record(Tick& tick, const Record& record) {
  const Fields& fields = *record.fields;
  if (record.kind == "warehouse") {
    ledger_ = from_fields<Ledger>(fields);
    learned_.clusters.adopt(ledger_.cluster_minimum);
    learned_.idle.adopt(ledger_.idle_hold);
    if (!removed()) return;
    settings_ = {.name = name(),
                 .size = ledger_.size,
                 .sizes = ledger_.sizes,
                 .clusters = ledger_.clusters,
                 .scaling_policy = ledger_.scaling_policy};
    set_dry_run(ledger_.dry_run || tick.settings.dry_run);
  } else if (record.kind == "meter") {
    learned_.meter.restore(from_fields<Meter::Totals>(fields));
  } else if (record.kind == "load") {
    learned_.load.restore(from_fields<LoadSizing::Memory>(fields), tick.now);
  } else if (record.kind == "episodes") {
    learned_.recurring.restore(from_fields<RecurringJobs::Memory>(fields));
  } else if (record.kind == "job") {
    learned_.jobs.restore(record.key, from_fields<JobRuns>(fields));
  }
}

SteadyTime Warehouse::decide(Tick& tick) {
  const Now now = tick.now;
  if (!started_) started_ = now.steady;
  polls_.want(now.steady + slowest_poll);
  std::optional<Why> unmanaged = why_unmanaged(now);
  // An override is tried even on an old reading: it is absolute, and a person asked for it.
  const bool can_act = seen_ && !missing() && reading_->unsupported_type.empty();
  if (can_act) {
    set_terms(tick);
    if (!problem_) tend_prediction(tick);
    const bool lease_planned = plan_leases(tick);
    wanted_ = arbitrate(proposals(now), terms_, ledger_.shared);
    alter(tick, lease_planned);
  }
  if (unmanaged) {
    const bool hopeless = unmanaged->reason != &reason::starting;
    hold(tick, std::move(*unmanaged));
    for (Lease& lease : held_leases()) {
      if (!lease.granted && hopeless) give_up(tick, lease);
    }
  } else {
    suspend_if_idle(tick);
    explain(tick);
    grant_leases(tick);
    read_extras(tick);
    plan_poll(now);
  }
  save_changes(tick);
  // Every poll of the account ends in a step, so the poll plan is its only timer.
  return never;
}

void Warehouse::set_terms(const Tick& tick) {
  const SizeRange offered = sizes_of(reading_->hardware);
  const Setting<Size>& size = ledger_.shared.size;
  terms_.sizes.reset();
  if (const auto& sizes = settings_.sizes;
      sizes && sizes->max >= offered.min && sizes->min <= offered.max) {
    terms_.sizes = {offered.clamp(sizes->min), offered.clamp(sizes->max)};
  }
  terms_.rest =
      terms_.sizes ? terms_.sizes->clamp(*settings_.size) : size.found.value_or(seen_->size);
  terms_.clusters = reading_->clusters ? settings_.clusters : std::nullopt;
  const CreditsPerHour per_node = tick.settings.rates.per_node(reading_->hardware);
  terms_.prices = {per_node,
                   settings_.hour_value.value_or(default_hour_value(terms_.rest, per_node))};
}

Proposals Warehouse::proposals(Now now) {
  scheduled_ = {};
  for (const Schedule& schedule : settings_.schedules) {
    polls_.want(now.steady_at(schedule.next_edge(now.wall)));
    if (!schedule.active_at(now.wall)) continue;
    scheduled_ = {std::max(scheduled_.size, schedule.size),
                  std::max(scheduled_.min_clusters, schedule.min_clusters),
                  std::max(scheduled_.max_clusters, schedule.max_clusters)};
  }

  Proposals all{.pin = pin(),
                .configured_policy = settings_.scaling_policy,
                .other_work = has_other_work(now),
                .scheduled = scheduled_,
                .restraint = restraint_,
                .load_size = learned_.load.size(),
                .load_clusters = learned_.clusters.minimum(),
                .load_policy = learned_.clusters.policy(terms_)};
  propose_for_leases(all);
  return all;
}

std::optional<Why> Warehouse::why_unmanaged(Now now) const {
  if (missing())
    return Why{&reason::warehouse_missing, {{"identifier", reading_ ? reading_->name : name()}}};
  if (reading_ && !reading_->unsupported_type.empty())
    return Why{&reason::unsupported_type, {{"type", reading_->unsupported_type}}};
  const Duration age = now.steady - (seen_ ? seen_->at.steady : started_.value_or(now.steady));
  if (age > stale_after || (problem_ && !seen_)) {
    return Why{&reason::reading_stale,
               {{"age", age}, {"problem", problem_.value_or("Snowflake has not answered")}}};
  }
  if (!seen_) return Why{&reason::starting};
  return std::nullopt;
}

const char* Warehouse::why_never_suspended() const {
  if (!reading_->auto_resume) return "AUTO_RESUME is off";
  if (settings_.idle == false) return "the config says idle = false";
  if (!settings_.idle && reading_->auto_suspend == 0s)
    return "it has no AUTO_SUSPEND, and the config does not say idle = true";
  if (pin().rest) return "it is being restored";
  return nullptr;
}

Duration Warehouse::time_to_suspend(Now now) const {
  const Duration idle = seen_->busy() ? 0s : now.steady - last_busy_;
  const Duration stay =
      announced() ? idle_under_lease - idle : learned_.idle.stay(learned_.timeline, now.wall, idle);
  return std::max({Duration{}, stay, learned_.meter.paid_until() - now.steady});
}

void Warehouse::explain(Tick& tick) {
  const Now now = tick.now;
  const Observation& seen = *seen_;
  const Setting<Size>& size = ledger_.shared.size;
  const Pin& pinned = pin();
  // Until the next reading, the last one still counts a finished job as running.
  if (writing() || (leases().empty() && seen_poll_ < first_poll_after_lease_)) return;
  if (pinned.size || pinned.min_clusters || pinned.max_clusters || pinned.rest)
    return hold(tick, why_overridden());
  if (frozen(tick)) return hold(tick, why_frozen(tick));
  if (size.yielded_until) {
    return stand(tick,
                 {&reason::setting_yielded,
                  {{"setting", "the size"}, {"value", seen.size}, {"until", *size.yielded_until}}});
  }
  if (wanted_.size && wanted_.size->source == Source::outside) {
    return stand(tick, {&reason::outside_increase_held,
                        {{"value", seen.size}, {"until", *size.raised_at + size.increase_stays}}});
  }
  if (const Lease* lease = largest_lease()) return stand(tick, lease->why);
  if (lease_size_left_ > terms_.rest && now.steady < linger_until_) {
    return stand(tick, {&reason::lease_lingers,
                        {{"size", *lease_size_left_}, {"left", linger_until_ - now.steady}}});
  }
  if (!seen.up() || pretended_suspension_) {
    // Working and suspending in turn is routine; only the end of any other state is news.
    Why why{&reason::suspended, {{"size", seen.size}}};
    const bool routine = last_hold() == nullptr || last_hold() == &reason::working ||
                         last_hold() == &reason::idle_control_off;
    return routine ? stand(tick, std::move(why)) : hold(tick, std::move(why));
  }
  if (!reading_->auto_resume) return hold(tick, {&reason::auto_resume_off});
  const char* cause = why_never_suspended();
  hold(tick, {cause ? &reason::idle_control_off : &reason::working,
              {{"size", seen.size},
               {"running", seen.running},
               {"queued", seen.queued},
               cause ? Fact{"cause", cause} : Fact{"left", time_to_suspend(now)}}});
}

void Warehouse::plan_poll(Now now) {
  const Observation& seen = *seen_;
  // A poll that was under way when our write settled has not confirmed it.
  if (!fresh() && !writing()) polls_.want(now.steady);
  const auto within = [&](Duration wait) {
    polls_.want(std::max(seen.at.steady + wait, now.steady));
  };
  const bool adapts = is_open(terms_.sizes) || is_open(terms_.clusters);
  if (prediction_)
    polls_.want(std::max(now.steady + 1s, now.steady_at(prediction_->due) - prediction_lead));
  if (!seen.up()) {
    // Below the resting size, the work that wakes it may be too much for it.
    if (adapts && learned_.load.size()) within(seen.size < terms_.rest ? 5s : 10s);
    return;
  }
  within(adapts ? (seen.backlog() > 0 ? 2s : 5s) : 15s);
  if (why_never_suspended() != nullptr || announced() || pretended_suspension_) return;
  if (const SteadyTime paid = learned_.meter.paid_until(); now.steady < paid) {
    polls_.want(paid);
    within(5s);
  } else if (seen.busy()) {
    // Polling every t costs poll_cost / t until the work ends, and t / 2 of idling when it does.
    const double rate = (terms_.rate(seen.size) * seen.clusters * 1s).value();
    const double busy = to_seconds(now.steady - busy_since_);
    within(std::max<Duration>(
        1s, from_seconds(std::sqrt(2 * poll_cost.value() * busy / std::max(rate, 1e-9)))));
  } else {
    const Duration left = time_to_suspend(now);
    within(left > 0s ? std::clamp<Duration>(left, 500ms, 2s) : 2s);
  }
}

void Warehouse::save_changes(Tick& tick) {
  const bool learned_more = ledger_.cluster_minimum != learned_.clusters.minimum() ||
                            ledger_.idle_hold != learned_.idle.hold();
  if (std::exchange(ledger_changed_, false) || learned_more) {
    ledger_.cluster_minimum = learned_.clusters.minimum();
    ledger_.idle_hold = learned_.idle.hold();
    ledger_.dry_run = dry_run();
    ledger_.size = settings_.size;
    ledger_.sizes = settings_.sizes;
    ledger_.clusters = settings_.clusters;
    ledger_.scaling_policy = settings_.scaling_policy;
    save(tick, "warehouse", "", to_fields(ledger_));
  }
  if (learned_.load.take_changed()) save(tick, "load", "", to_fields(learned_.load.memory()));
  if (learned_.recurring.take_changed())
    save(tick, "episodes", "", to_fields(learned_.recurring.memory()));
  for (const std::string& key : learned_.jobs.take_changed()) {
    if (const JobRuns& runs = learned_.jobs.runs_of(key); runs.runs.empty()) {
      erase(tick, "job", key);
    } else {
      save(tick, "job", key, to_fields(runs));
    }
  }
  if (spent() != saved_spend_ &&
      (tick.now.steady >= meter_saved_ + 10min || tick.gate.stopping())) {
    meter_saved_ = tick.now.steady;
    saved_spend_ = spent();
    save(tick, "meter", "", to_fields(learned_.meter.totals()));
  }
}

}  // namespace breakeven::warehouse

#include "controllers/warehouse/warehouse.hpp"

#include "controllers/engine/fields.hpp"
#include "controllers/engine/reasons.hpp"
#include "controllers/text.hpp"
#include "controllers/warehouse/reasons.hpp"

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

void Warehouse::load_record(Turn& turn, const Record& record) {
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
    set_dry_run(ledger_.dry_run || turn.settings.dry_run);
  } else if (record.kind == "meter") {
    learned_.meter.restore(from_fields<Meter::Totals>(fields));
  } else if (record.kind == "load") {
    learned_.load.restore(from_fields<LoadSizing::Memory>(fields), turn.now);
  } else if (record.kind == "episodes") {
    learned_.recurring.restore(from_fields<RecurringJobs::Memory>(fields));
  } else if (record.kind == "job") {
    learned_.jobs.restore(record.key, from_fields<JobRuns>(fields));
  }
}

SteadyTime Warehouse::decide(Turn& turn) {
  const Now now = turn.now;
  if (!started_) started_ = now.steady;
  polls_.want(now.steady + slowest_poll);
  std::optional<Why> unmanaged = why_unmanaged(now);
  // An override is tried even on an old reading: it is absolute, and a person asked for it.
  const bool can_act = sight_ && !missing() && reading_->unsupported_type.empty();
  if (can_act) {
    set_terms(turn);
    if (!problem_) tend_prediction(turn);
    const bool lease_planned = plan_leases(turn);
    wanted_ = arbitrate(proposals(now), terms_, ledger_.shared);
    alter(turn, lease_planned);
  }
  if (unmanaged) {
    const bool hopeless = unmanaged->reason != &reason::starting;
    hold(turn, std::move(*unmanaged));
    for (Lease& lease : held_leases()) {
      if (!lease.granted && hopeless) give_up(turn, lease);
    }
  } else {
    suspend_if_idle(turn);
    explain(turn);
    grant_leases(turn);
    read_extras(turn);
    plan_poll(now);
  }
  save_changes(turn);
  // Every poll of the account ends in a step, so the poll plan is its only timer.
  return never;
}

void Warehouse::set_terms(const Turn& turn) {
  const SizeRange offered = sizes_of(reading_->hardware);
  const Setting<Size>& size = ledger_.shared.size;
  terms_.sizes.reset();
  if (const auto& sizes = settings_.sizes;
      sizes && sizes->max >= offered.min && sizes->min <= offered.max) {
    terms_.sizes = {offered.clamp(sizes->min), offered.clamp(sizes->max)};
  }
  terms_.rest =
      terms_.sizes ? terms_.sizes->clamp(*settings_.size) : size.found.value_or(sight_->size);
  terms_.clusters = reading_->clusters ? settings_.clusters : std::nullopt;
  const CreditsPerHour per_node = turn.settings.rates.per_node(reading_->hardware);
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
                .thrift = thrift_,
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
  const Duration age = now.steady - (sight_ ? sight_->at.steady : started_.value_or(now.steady));
  if (age > stale_after || (problem_ && !sight_)) {
    return Why{&reason::reading_stale,
               {{"age", age}, {"problem", problem_.value_or("Snowflake has not answered")}}};
  }
  if (!sight_) return Why{&reason::starting};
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
  const Duration idle = sight_->busy() ? 0s : now.steady - last_busy_;
  const Duration stay =
      announced() ? idle_under_lease - idle : learned_.idle.stay(learned_.timeline, now.wall, idle);
  return std::max({Duration{}, stay, learned_.meter.paid_until() - now.steady});
}

void Warehouse::explain(Turn& turn) {
  const Now now = turn.now;
  const Sight& sight = *sight_;
  const Setting<Size>& size = ledger_.shared.size;
  const Pin& pinned = pin();
  // Until the next reading, the last one still counts a finished job as running.
  if (writing() || (leases().empty() && seen_poll_ < first_poll_after_lease_)) return;
  if (pinned.size || pinned.min_clusters || pinned.max_clusters || pinned.rest)
    return hold(turn, why_overridden());
  if (frozen(turn)) return hold(turn, why_frozen(turn));
  if (size.yielded_until) {
    return stand(
        turn, {&reason::setting_yielded,
               {{"setting", "the size"}, {"value", sight.size}, {"until", *size.yielded_until}}});
  }
  if (wanted_.size && wanted_.size->source == Source::outside) {
    return stand(turn, {&reason::outside_increase_held,
                        {{"value", sight.size}, {"until", *size.raised_at + size.increase_stays}}});
  }
  if (const Lease* lease = largest_lease()) return stand(turn, lease->why);
  if (lease_size_left_ > terms_.rest && now.steady < linger_until_) {
    return stand(turn, {&reason::lease_lingers,
                        {{"size", *lease_size_left_}, {"left", linger_until_ - now.steady}}});
  }
  if (!sight.up() || pretended_suspension_) {
    // Working and suspending in turn is routine; only the end of any other state is news.
    Why why{&reason::suspended, {{"size", sight.size}}};
    const bool routine = last_hold() == nullptr || last_hold() == &reason::working ||
                         last_hold() == &reason::idle_control_off;
    return routine ? stand(turn, std::move(why)) : hold(turn, std::move(why));
  }
  if (!reading_->auto_resume) return hold(turn, {&reason::auto_resume_off});
  const char* cause = why_never_suspended();
  hold(turn, {cause ? &reason::idle_control_off : &reason::working,
              {{"size", sight.size},
               {"running", sight.running},
               {"queued", sight.queued},
               cause ? Fact{"cause", cause} : Fact{"left", time_to_suspend(now)}}});
}

void Warehouse::plan_poll(Now now) {
  const Sight& sight = *sight_;
  // A poll that was under way when our write settled has not confirmed it.
  if (!fresh() && !writing()) polls_.want(now.steady);
  const auto within = [&](Duration wait) {
    polls_.want(std::max(sight.at.steady + wait, now.steady));
  };
  const bool adapts = is_open(terms_.sizes) || is_open(terms_.clusters);
  if (prediction_)
    polls_.want(std::max(now.steady + 1s, now.steady_at(prediction_->due) - prediction_lead));
  if (!sight.up()) {
    // Below the resting size, the work that wakes it may be too much for it.
    if (adapts && learned_.load.size()) within(sight.size < terms_.rest ? 5s : 10s);
    return;
  }
  within(adapts ? (sight.backlog() > 0 ? 2s : 5s) : 15s);
  if (why_never_suspended() != nullptr || announced() || pretended_suspension_) return;
  if (const SteadyTime paid = learned_.meter.paid_until(); now.steady < paid) {
    polls_.want(paid);
    within(5s);
  } else if (sight.busy()) {
    // Polling every t costs poll_cost / t until the work ends, and t / 2 of idling when it does.
    const double rate = (terms_.rate(sight.size) * sight.clusters * 1s).value();
    const double busy = to_seconds(now.steady - busy_since_);
    within(std::max<Duration>(
        1s, from_seconds(std::sqrt(2 * poll_cost.value() * busy / std::max(rate, 1e-9)))));
  } else {
    const Duration left = time_to_suspend(now);
    within(left > 0s ? std::clamp<Duration>(left, 500ms, 2s) : 2s);
  }
}

void Warehouse::save_changes(Turn& turn) {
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
    save(turn, "warehouse", "", to_fields(ledger_));
  }
  if (learned_.load.take_changed()) save(turn, "load", "", to_fields(learned_.load.memory()));
  if (learned_.recurring.take_changed())
    save(turn, "episodes", "", to_fields(learned_.recurring.memory()));
  for (const std::string& key : learned_.jobs.take_changed()) {
    if (const JobRuns& runs = learned_.jobs.runs_of(key); runs.runs.empty()) {
      erase(turn, "job", key);
    } else {
      save(turn, "job", key, to_fields(runs));
    }
  }
  if (spent() != saved_spend_ &&
      (turn.now.steady >= meter_saved_ + 10min || turn.gate.stopping())) {
    meter_saved_ = turn.now.steady;
    saved_spend_ = spent();
    save(turn, "meter", "", to_fields(learned_.meter.totals()));
  }
}

}  // namespace breakeven::warehouse

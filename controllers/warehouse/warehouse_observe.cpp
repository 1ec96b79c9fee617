// What a warehouse takes from polls and from query history.
#include "controllers/warehouse/warehouse.hpp"
#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {

void Warehouse::on_poll_failed(const Failure& failure) { problem_ = failure.message; }

void Warehouse::on_reading(Tick& tick, const WarehouseReading* reading) {
  times_missing_ = reading == nullptr ? std::min(times_missing_ + 1, 1000) : 0;
  if (reading == nullptr) return;
  if (ledger_.created_on != reading->created_on) {
    if (ledger_.created_on) {
      note(tick, {&reason::warehouse_recreated});
      forget(tick, reading->created_on);
      learned_ = {};
      ledger_ = {};
      seen_.reset();
      parameters_.reset();
      lease_size_left_.reset();
      prediction_.reset();
      wanted_ = {};
      // What we stored to restore the old one is not for this one.
      if (removed()) settings_ = {.name = name()};
    }
    ledger_.created_on = reading->created_on;
    ledger_changed_ = true;
  }
  reading_ = *reading;
  const std::optional<Observation> seen = observation_of(*reading, tick.now);
  if (!seen || !reading->unsupported_type.empty()) {
    problem_ = "its row in SHOW WAREHOUSES lacks a state, a size or a count";
    return;
  }
  problem_.reset();
  seen_poll_ = polls_.sent;
  const Duration elapsed = seen_ ? std::min(tick.now.steady - seen_->at.steady, stale_after) : 0s;
  if (seen->busy() && (!seen_ || !seen_->busy())) busy_since_ = tick.now.steady;
  if (seen->busy() || !seen_) last_busy_ = tick.now.steady;
  if (seen->up()) last_busy_ = std::max(last_busy_, seen->resumed.value_or(long_ago));
  if (seen->busy() || !seen->up()) pretended_suspension_ = false;
  // With no time of resume, assume the latest that it can have been.
  const bool resumed_unseen = seen->up() && seen_ && !seen_->up() && !seen->resumed;
  seen_ = seen;
  if (resumed_unseen) last_busy_ = tick.now.steady;
  set_terms(tick);
  if (fresh()) observe_settings(tick);
  observe_load(tick, elapsed);
}

void Warehouse::observe_settings(Tick& tick) {
  const WallTime now = tick.now.wall;
  must_observe_ = false;
  const bool quiet = !seen_->busy() && tick.now.steady >= last_busy_ + 60s;
  const auto observe = [&]<class T>(const char* what, Setting<T>& setting, std::optional<T> value,
                                    const std::optional<Choice<T>>& wanted,
                                    std::optional<T> resting) {
    if (!value) return;
    const bool pinned = wanted && wanted->source == Source::override;
    const bool increase_over =
        setting.raised_at && quiet && now >= *setting.raised_at + setting.increase_stays;
    if (increase_over || (pinned && setting.raised_at)) {
      setting.end_increase();
      ledger_changed_ = true;
    }
    // An override is simply enforced, and a setting that the config leaves alone is not defended.
    std::optional<T> need = resting;
    if (need && wanted && wanted->source != Source::outside) need = wanted->value;
    const std::optional<T> found = setting.found;
    const Outside outside = setting.observe(*value, pinned ? std::nullopt : need, now);
    if (pinned && !setting.found && !setting.yielded_until) setting.found = found;
    if (outside == Outside::nothing) return;
    ledger_changed_ = true;
    if (outside == Outside::noted) return;
    Why why{&reason::outside_increase, {{"setting", what}, {"value", spell(*value)}}};
    if (outside == Outside::decrease) {
      why.reason = &reason::outside_decrease;
      why.facts.push_back({"need", spell(*need)});
    } else if (outside == Outside::repeated_decrease) {
      why.reason = &reason::setting_yielded;
      why.facts.push_back({"until", *setting.yielded_until});
    }
    note(tick, why);
  };

  SharedSettings& shared = ledger_.shared;
  const auto resting_size = terms_.sizes ? std::optional(terms_.rest) : std::nullopt;
  // Work that we first meet above the resting size was put there by someone, for a reason.
  if (!shared.size.known && seen_->busy())
    shared.size.known = resting_size > seen_->size ? std::nullopt : resting_size;
  // While it resizes, SHOW may give either size.
  if (seen_->state != WarehouseState::resizing || !shared.size.known) {
    observe("the size", shared.size, reading_->size, wanted_.size, resting_size);
  }
  observe("the cluster range", shared.clusters, reading_->clusters, wanted_.clusters,
          terms_.clusters);
  const bool controls_policy = settings_.scaling_policy || is_open(terms_.clusters);
  observe("the scaling policy", shared.policy, reading_->scaling_policy, wanted_.policy,
          controls_policy ? std::optional(settings_.scaling_policy.value_or(ScalingPolicy::economy))
                          : std::nullopt);
}

void Warehouse::observe_load(Tick& tick, Duration elapsed) {
  learned_.meter.observe(*seen_, terms_.prices.per_node);
  Observation users = *seen_;
  if (learned_.history.reading() && tick.settings.history_warehouse.empty())
    users.running = std::max(0, users.running - 1);
  Observation occupied = users;
  if (announced()) occupied.running = std::max(1, occupied.running);
  learned_.timeline.observe(occupied);
  learned_.idle.learn(
      learned_.timeline,
      terms_.prices.hour_value / std::max(terms_.rate(users.size), CreditsPerHour(1e-6)));
  if (terms_.clusters) learned_.clusters.observe(users, elapsed, terms_);
  if (!is_open(terms_.sizes)) return;

  watch_leases(tick, elapsed);
  const bool leased = !leases().empty() || seen_poll_ <= first_poll_after_lease_;
  const auto size_index = [&] { return index_of(learned_.load.size().value_or(terms_.rest)); };
  const int before = size_index();
  if (leased) {
    learned_.load.skip(elapsed);
  } else {
    learned_.load.observe(users, elapsed, terms_);
  }
  learned_.load.keep_time(tick.now, terms_);
  if (size_index() > before) learned_.clusters.upsized(size_index() - before);
  if (!predicts()) return;
  const auto predicted = std::ranges::find(leases(), Lease::Origin::predicted, &Lease::origin);
  const std::string* expected = predicted == leases().end() ? nullptr : &predicted->terms.job;
  if (const auto episode = learned_.recurring.observe(users, announced(), expected))
    learn_episode(*episode);
}

void Warehouse::learn_episode(const Episode& episode) {
  if (episode.size)
    learned_.jobs.add_run(JobBook::key_of(episode.job, ""),
                          {*episode.size, episode.length, episode.start + episode.length});
  prediction_ = learned_.recurring.next_after(predicted_until_);
}

void Warehouse::on_tasks(Tick& tick, std::vector<TaskRun> tasks) {
  learned_.recurring.set_tasks(std::move(tasks), tick.now.wall);
  prediction_ = learned_.recurring.next_after(predicted_until_);
}

bool Warehouse::predicts() const {
  return settings_.predict && !removed() && is_open(settings_.sizes);
}

bool Warehouse::can_host_query(Now now) const {
  return seen_ && !problem_ && !missing() && now.steady <= seen_->at.steady + 2s &&
         seen_->state == WarehouseState::started && seen_->running > 0 && seen_->queued == 0;
}

void Warehouse::read_extras(Tick& tick) {
  const bool needs_parameters = settings_.lease_concurrency || settings_.statement_timeout ||
                                settings_.queued_timeout || ledger_.shared.concurrency.found;
  if (needs_parameters && !writing() && tick.now.steady >= parameters_due_) {
    parameters_due_ = never;
    read(tick, ReadParameters{reading_->name});
  }
  const std::string& host = tick.settings.history_warehouse;
  const bool has_use = why_never_suspended() == nullptr || predicts();
  // A daemon that keeps restarting must not keep reading.
  const bool just_started = tick.now.steady < *started_ + 1min;
  if (!settings_.history || just_started || removed() || !has_use || polls_.history_reads >= 4)
    return;
  if (!learned_.history.due(tick.now, spent(), !host.empty()) ||
      (host.empty() && (writing() || !can_host_query(tick.now))))
    return;
  ++polls_.history_reads;
  read(tick, ReadHistory{reading_->name, host.empty() ? reading_->name : host,
                         learned_.history.begin(tick.now)});
}

void Warehouse::on_history(Tick& tick, const ReadHistory& asked, Answer& answer) {
  --polls_.history_reads;
  auto* history = std::get_if<History>(&answer);
  // A read from before the warehouse was made anew is no longer awaited.
  if (!learned_.history.reading()) return;
  if (history == nullptr) {
    const auto* failure = std::get_if<Failure>(&answer);
    const Failure cause = failure ? *failure : Failure{};
    if (learned_.history.fail(tick.now, cause))
      note(tick, {&reason::history_unavailable, {{"problem", cause.message}}});
    return;
  }
  // A warehouse that is woken for the read bills a minute; take it to be the smallest size.
  const Credits cost = asked.run_on == asked.warehouse
                           ? terms_.rate(seen_->size) * history->took
                           : terms_.prices.per_node * std::max(history->took, billing_minimum);
  learned_.meter.add_history_cost(cost);
  learned_.history.succeed(tick.now, *history, spent(), cost);

  std::vector<HistoryRow>& rows = history->rows;
  const bool cut_short = std::ssize(rows) >= asked.limit;
  std::erase_if(rows, [&](const HistoryRow& row) {
    return row.end < row.start || row.start < ledger_.created_on;
  });
  if (rows.empty()) return;
  const WallTime complete_since =
      cut_short ? std::ranges::min(rows, {}, &HistoryRow::end).end : asked.since;
  std::ranges::sort(rows, {}, &HistoryRow::start);
  for (const Lease& lease : leases()) {
    if (lease.origin != Lease::Origin::predicted)
      learned_.jobs.add_leased({lease.taken, tick.now.wall});
  }
  std::vector<Span> work = learned_.jobs.claim_leased(rows);
  for (const HistoryRow& row : rows) work.push_back({row.start, row.end});
  learned_.timeline.correct(std::move(work), complete_since);
  if (!predicts()) return;
  learned_.load.learn(rows, terms_);
  for (const Episode& episode : learned_.recurring.learn(rows, tick.now.wall))
    learn_episode(episode);
}

}  // namespace breakeven::warehouse

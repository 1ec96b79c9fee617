// What a warehouse takes from polls and from query history.
#include "controllers/warehouse/reasons.hpp"
#include "controllers/warehouse/warehouse.hpp"

namespace breakeven::warehouse {

void Warehouse::on_poll_failed(const Failure& failure) { problem_ = failure.message; }

void Warehouse::on_reading(Turn& turn, const WarehouseReading* reading) {
  times_missing_ = reading == nullptr ? std::min(times_missing_ + 1, 1000) : 0;
  if (reading == nullptr) return;
  if (ledger_.created_on != reading->created_on) {
    if (ledger_.created_on) {
      note(turn, {&reason::warehouse_recreated});
      forget(turn, reading->created_on);
      learned_ = {};
      ledger_ = {};
      sight_.reset();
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
  const std::optional<Sight> sight = sight_of(*reading, turn.now);
  if (!sight || !reading->unsupported_type.empty()) {
    problem_ = "its row in SHOW WAREHOUSES lacks a state, a size or a count";
    return;
  }
  problem_.reset();
  seen_poll_ = polls_.sent;
  const Duration elapsed = sight_ ? std::min(turn.now.steady - sight_->at.steady, stale_after) : 0s;
  if (sight->busy() && (!sight_ || !sight_->busy())) busy_since_ = turn.now.steady;
  if (sight->busy() || !sight_) last_busy_ = turn.now.steady;
  if (sight->up()) last_busy_ = std::max(last_busy_, sight->resumed.value_or(long_ago));
  if (sight->busy() || !sight->up()) pretended_suspension_ = false;
  // With no time of resume, assume the latest that it can have been.
  const bool resumed_unseen = sight->up() && sight_ && !sight_->up() && !sight->resumed;
  sight_ = sight;
  if (resumed_unseen) last_busy_ = turn.now.steady;
  set_terms(turn);
  if (fresh()) observe_settings(turn);
  observe_load(turn, elapsed);
}

void Warehouse::observe_settings(Turn& turn) {
  const WallTime now = turn.now.wall;
  must_observe_ = false;
  const bool quiet = !sight_->busy() && turn.now.steady >= last_busy_ + 60s;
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
    note(turn, why);
  };

  SharedSettings& shared = ledger_.shared;
  const auto resting_size = terms_.sizes ? std::optional(terms_.rest) : std::nullopt;
  // Work that we first meet above the resting size was put there by someone, for a reason.
  if (!shared.size.known && sight_->busy())
    shared.size.known = resting_size > sight_->size ? std::nullopt : resting_size;
  // While it resizes, SHOW may give either size.
  if (sight_->state != WarehouseState::resizing || !shared.size.known) {
    observe("the size", shared.size, reading_->size, wanted_.size, resting_size);
  }
  observe("the cluster range", shared.clusters, reading_->clusters, wanted_.clusters,
          terms_.clusters);
  const bool controls_policy = settings_.scaling_policy || is_open(terms_.clusters);
  observe("the scaling policy", shared.policy, reading_->scaling_policy, wanted_.policy,
          controls_policy ? std::optional(settings_.scaling_policy.value_or(ScalingPolicy::economy))
                          : std::nullopt);
}

void Warehouse::observe_load(Turn& turn, Duration elapsed) {
  learned_.meter.observe(*sight_, terms_.prices.per_node);
  Sight users = *sight_;
  if (learned_.history.reading() && turn.settings.history_warehouse.empty())
    users.running = std::max(0, users.running - 1);
  Sight occupied = users;
  if (announced()) occupied.running = std::max(1, occupied.running);
  learned_.timeline.observe(occupied);
  learned_.idle.learn(
      learned_.timeline,
      terms_.prices.hour_value / std::max(terms_.rate(users.size), CreditsPerHour(1e-6)));
  if (terms_.clusters) learned_.clusters.observe(users, elapsed, terms_);
  if (!is_open(terms_.sizes)) return;

  watch_leases(turn, elapsed);
  const bool leased = !leases().empty() || seen_poll_ <= first_poll_after_lease_;
  const auto size_index = [&] { return index_of(learned_.load.size().value_or(terms_.rest)); };
  const int before = size_index();
  if (leased) {
    learned_.load.skip(elapsed);
  } else {
    learned_.load.observe(users, elapsed, terms_);
  }
  learned_.load.keep_time(turn.now, terms_);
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

void Warehouse::on_tasks(Turn& turn, std::vector<TaskRun> tasks) {
  learned_.recurring.set_tasks(std::move(tasks), turn.now.wall);
  prediction_ = learned_.recurring.next_after(predicted_until_);
}

bool Warehouse::predicts() const {
  return settings_.predict && !removed() && is_open(settings_.sizes);
}

bool Warehouse::can_host_query(Now now) const {
  return sight_ && !problem_ && !missing() && now.steady <= sight_->at.steady + 2s &&
         sight_->state == WarehouseState::started && sight_->running > 0 && sight_->queued == 0;
}

void Warehouse::read_extras(Turn& turn) {
  const bool needs_parameters = settings_.lease_concurrency || settings_.statement_timeout ||
                                settings_.queued_timeout || ledger_.shared.concurrency.found;
  if (needs_parameters && !writing() && turn.now.steady >= parameters_due_) {
    parameters_due_ = never;
    read(turn, ReadParameters{reading_->name});
  }
  const std::string& host = turn.settings.history_warehouse;
  const bool has_use = why_never_suspended() == nullptr || predicts();
  // A daemon that keeps restarting must not keep reading.
  const bool just_started = turn.now.steady < *started_ + 1min;
  if (!settings_.history || just_started || removed() || !has_use || polls_.history_reads >= 4)
    return;
  if (!learned_.history.due(turn.now, spent(), !host.empty()) ||
      (host.empty() && (writing() || !can_host_query(turn.now))))
    return;
  ++polls_.history_reads;
  read(turn, ReadHistory{reading_->name, host.empty() ? reading_->name : host,
                         learned_.history.begin(turn.now)});
}

void Warehouse::on_history(Turn& turn, const ReadHistory& asked, Answer& answer) {
  --polls_.history_reads;
  auto* history = std::get_if<History>(&answer);
  // A read from before the warehouse was made anew is no longer awaited.
  if (!learned_.history.reading()) return;
  if (history == nullptr) {
    const auto* failure = std::get_if<Failure>(&answer);
    const Failure cause = failure ? *failure : Failure{};
    if (learned_.history.fail(turn.now, cause))
      note(turn, {&reason::history_unavailable, {{"problem", cause.message}}});
    return;
  }
  // A warehouse that is woken for the read bills a minute; take it to be the smallest size.
  const Credits cost = asked.run_on == asked.warehouse
                           ? terms_.rate(sight_->size) * history->took
                           : terms_.prices.per_node * std::max(history->took, billing_minimum);
  learned_.meter.add_history_cost(cost);
  learned_.history.succeed(turn.now, *history, spent(), cost);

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
      learned_.jobs.add_leased({lease.taken, turn.now.wall});
  }
  std::vector<Span> work = learned_.jobs.claim_leased(rows);
  for (const HistoryRow& row : rows) work.push_back({row.start, row.end});
  learned_.timeline.correct(std::move(work), complete_since);
  if (!predicts()) return;
  learned_.load.learn(rows, terms_);
  for (const Episode& episode : learned_.recurring.learn(rows, turn.now.wall))
    learn_episode(episode);
}

}  // namespace breakeven::warehouse

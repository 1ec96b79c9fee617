// The one ALTER or SUSPEND that a warehouse may have in flight, and its answer.
#include "controllers/warehouse/warehouse.hpp"
#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

// In a dry run, what was printed stands in for what is there.
template <class T>
std::optional<T> unless_present(std::optional<T> wanted, std::optional<T> pretended,
                                std::optional<T> present) {
  if (!wanted && pretended) wanted = present;
  return wanted == (pretended ? pretended : present) ? std::nullopt : wanted;
}

template <class T>
std::optional<T> value_of(const std::optional<Choice<T>>& choice) {
  return choice ? std::optional(choice->value) : std::nullopt;
}

template <class T>
bool is_pinned(const std::optional<Choice<T>>& choice) {
  return choice && choice->source == Source::override;
}

void for_each_setting(const WarehouseChange& change, SharedSettings& shared, const auto& use) {
  if (change.size) use(shared.size, *change.size);
  if (change.clusters) use(shared.clusters, *change.clusters);
  if (change.scaling_policy) use(shared.policy, *change.scaling_policy);
  if (change.max_concurrency) use(shared.concurrency, *change.max_concurrency);
}

void overlay(WarehouseChange& base, const WarehouseChange& change) {
  const auto take = [&](auto member) {
    if (change.*member) base.*member = change.*member;
  };
  take(&WarehouseChange::size);
  take(&WarehouseChange::clusters);
  take(&WarehouseChange::scaling_policy);
  take(&WarehouseChange::auto_suspend);
  take(&WarehouseChange::max_concurrency);
  take(&WarehouseChange::statement_timeout);
  take(&WarehouseChange::queued_timeout);
}

Why why_configured(const std::string& what) { return {&reason::setting_kept, {{"what", what}}}; }
Why why_budget(const std::string& what) { return {&reason::budget_shapes, {{"what", what}}}; }
Why why_scheduled(const std::string& what) { return {&reason::scheduled, {{"what", what}}}; }

}  // namespace

WarehouseChange Warehouse::difference() const {
  const SharedSettings& shared = ledger_.shared;
  WarehouseChange change{
      unless_present(value_of(wanted_.size), pretended_.size, shared.size.known),
      unless_present(value_of(wanted_.clusters), pretended_.clusters, shared.clusters.known),
      unless_present(value_of(wanted_.policy), pretended_.scaling_policy, shared.policy.known)};
  if (parameters_) {
    change.max_concurrency = unless_present(value_of(wanted_.concurrency),
                                            pretended_.max_concurrency, shared.concurrency.known);
  }
  if (pin().rest) return change;
  change.auto_suspend =
      unless_present(settings_.auto_suspend, pretended_.auto_suspend, {reading_->auto_suspend});
  if (parameters_) {
    change.statement_timeout =
        unless_present(settings_.statement_timeout, pretended_.statement_timeout,
                       {parameters_->statement_timeout});
    change.queued_timeout = unless_present(settings_.queued_timeout, pretended_.queued_timeout,
                                           {parameters_->queued_timeout});
  }
  return change;
}

bool Warehouse::size_can_wait(Now now, Size size) const {
  if (!leases().empty() || !wanted_.size || wanted_.size->source == Source::override) return false;
  const bool up = seen_->up() && !pretended_suspension_;
  const Size present = pretended_.size.value_or(seen_->size);
  const auto wait_until = [&](SteadyTime time) {
    if (now.steady < time) polls_.want(time);
    return now.steady < time;
  };
  if (size < present && up && wait_until(learned_.meter.paid_until())) return true;
  if (lease_size_left_ != present) return false;
  // Only a later reading can tell other work from the job's own.
  if (seen_poll_ < first_poll_after_lease_) return true;
  if (seen_->busy()) return false;
  // Nodes added to an idle warehouse would bill a minute just before it is suspended.
  const bool about_to_suspend = up && why_never_suspended() == nullptr;
  return wait_until(linger_until_) || (size > present && about_to_suspend);
}

void Warehouse::alter(Tick& tick, bool lease_planned) {
  WarehouseChange change = difference();
  if (!change.size) lease_size_left_.reset();
  if (change == WarehouseChange{} || writing()) return;
  const bool blind = problem_ || tick.now.steady > seen_->at.steady + stale_after;
  if (must_observe_ && !blind) return polls_.hurry();

  const bool lease_waits =
      std::ranges::any_of(leases(), [](const Lease& lease) { return !lease.granted; });
  const bool by_person = (change.size && is_pinned(wanted_.size)) ||
                         (change.clusters && is_pinned(wanted_.clusters)) ||
                         (change.scaling_policy && is_pinned(wanted_.policy)) ||
                         (change.max_concurrency && is_pinned(wanted_.concurrency));
  const bool automatic_allowed = !blind && !frozen(tick) && (fresh() || lease_waits);
  if (!automatic_allowed) {
    if (!fresh()) polls_.want(tick.now.steady);
    const auto keep_pinned = [](auto& value, const auto& choice) {
      return is_pinned(choice) ? value : std::nullopt;
    };
    change = {.size = keep_pinned(change.size, wanted_.size),
              .clusters = keep_pinned(change.clusters, wanted_.clusters),
              .scaling_policy = keep_pinned(change.scaling_policy, wanted_.policy),
              .max_concurrency = keep_pinned(change.max_concurrency, wanted_.concurrency)};
  }
  if (change.size && size_can_wait(tick.now, *change.size)) change.size.reset();
  // The cluster range must fit the size that the warehouse will have.
  if (const auto present =
          pretended_.clusters ? pretended_.clusters : ledger_.shared.clusters.known) {
    const Size size = change.size.value_or(pretended_.size.value_or(*ledger_.shared.size.known));
    const CountRange range = fit_clusters(change.clusters.value_or(*present), size);
    change.clusters = range == *present || !(change.size || change.clusters) ? std::nullopt
                                                                             : std::optional(range);
  }
  if (change == WarehouseChange{}) return;

  Why why = by_person ? why_overridden() : why_alter(change);
  // A lease's own reason was journalled a moment ago.
  if (lease_planned && why.reason == &reason::lease_held) why = {};
  const Authority authority = by_person && !removed() ? Authority::person : Authority::automatic;
  const bool policy_unexplained = change.scaling_policy && wanted_.policy &&
                                  wanted_.policy->source == Source::load &&
                                  why.reason == &reason::setting_kept;
  const Admission admission =
      write(tick, AlterWarehouse{reading_->name, change}, authority, std::move(why));
  if (policy_unexplained && (admission == Admission::sent || admission == Admission::printed))
    note(tick, learned_.clusters.why_policy(terms_));
  if (admission == Admission::printed) overlay(pretended_, change);
  if (admission != Admission::sent) return;
  for_each_setting(change, ledger_.shared,
                   [&](auto& setting, auto value) { setting.intend(value, tick.now.wall); });
  ledger_changed_ = true;
}

Why Warehouse::why_alter(const WarehouseChange& change) const {
  const Lease* lease = largest_lease();
  const Source size = wanted_.size ? wanted_.size->source : Source::rest;
  const Source clusters = wanted_.clusters ? wanted_.clusters->source : Source::rest;
  const Source policy = wanted_.policy ? wanted_.policy->source : Source::rest;
  if (change.size) {
    if (size == Source::lease)
      return {
          &reason::lease_held,
          {{"size", *change.size}, {"job", lease->terms.job}, {"leases", std::ssize(leases())}}};
    if (size == Source::schedule) return why_scheduled(spell(*change.size));
    if (size == Source::budget) return why_budget("it goes no higher than " + spell(*change.size));
    if (lease_size_left_)
      return {&reason::lease_over, {{"from", *lease_size_left_}, {"to", *change.size}}};
    if (size == Source::load && learned_.load.why().reason != nullptr) return learned_.load.why();
  } else if (change.clusters) {
    const std::string range = spell(*change.clusters) + " clusters";
    if (clusters == Source::lease) {
      return {&reason::lease_clusters,
              {{"job", lease->terms.job},
               {"statements", *settings_.expected_concurrency},
               {"clusters", change.clusters->min}}};
    }
    if (clusters == Source::schedule) return why_scheduled(range);
    if (clusters == Source::budget) return why_budget(range);
    const bool load_moved = ledger_.cluster_minimum != learned_.clusters.minimum() ||
                            change.clusters->min > terms_.clusters.value_or(*change.clusters).min;
    if (clusters == Source::load && load_moved && learned_.clusters.why_minimum().reason != nullptr)
      return learned_.clusters.why_minimum();
    if (clusters == Source::load) return why_configured(range);
  } else if (change.scaling_policy) {
    if (policy == Source::budget) return why_budget(spell(*change.scaling_policy));
    if (policy == Source::load) return learned_.clusters.why_policy(terms_);
    if (policy == Source::config) return why_configured(spell(*change.scaling_policy));
  } else if (change.max_concurrency) {
    if (wanted_.concurrency && wanted_.concurrency->source == Source::lease) {
      return {&reason::lease_concurrency,
              {{"job", lease->terms.job}, {"level", *change.max_concurrency}}};
    }
  } else {
    return why_configured(change.auto_suspend        ? "auto_suspend"
                          : change.statement_timeout ? "statement_timeout"
                                                     : "queued_timeout");
  }
  return {&reason::back_to_rest};
}

void Warehouse::suspend_if_idle(Tick& tick) {
  const Now now = tick.now;
  const Observation& seen = *seen_;
  const bool just_seen = fresh() && !problem_ && now.steady <= seen.at.steady + 500ms;
  const bool job_waits =
      std::ranges::any_of(leases(), [](const Lease& lease) { return !lease.granted; });
  if (!just_seen || seen.state != WarehouseState::started || seen.busy() || seen.quiescing ||
      job_waits || pretended_suspension_ || why_never_suspended() != nullptr ||
      time_to_suspend(now) > 0s) {
    return;
  }
  Why why{
      &reason::idle_suspend,
      {{"idle", now.steady - last_busy_}, {"price", terms_.rate(seen.size) * seen.clusters * 1h}}};
  pretended_suspension_ = write(tick, SuspendWarehouse{reading_->name}, Authority::automatic,
                                std::move(why)) == Admission::printed;
}

void Warehouse::on_answer(Tick& tick, const SentCommand& sent, Answer& answer) {
  const Action& action = sent.command.action;
  const SteadyTime now = tick.now.steady;
  if (const auto* history = std::get_if<ReadHistory>(&action))
    return on_history(tick, *history, answer);
  if (std::holds_alternative<ReadParameters>(action)) {
    const auto* parameters = std::get_if<WarehouseParameters>(&answer);
    const bool current = !writing() && sent.asked >= settled_at();
    parameters_due_ = now + (!current ? 0s : parameters == nullptr ? 1min : 10min);
    if (parameters == nullptr || !current) return;
    parameters_ = *parameters;
    ledger_changed_ |= ledger_.shared.concurrency.observe(parameters->max_concurrency, std::nullopt,
                                                          tick.now.wall) != Outside::nothing;
    return;
  }

  first_fresh_poll_ = polls_.sent + 1;
  must_observe_ = !std::holds_alternative<Done>(answer);
  if (const auto* alter = std::get_if<AlterWarehouse>(&action)) {
    if (!must_observe_) return on_altered(alter->change);
    parameters_.reset();
    if (parameters_due_ != never) parameters_due_ = now;
  } else if (!must_observe_ && seen_) {
    const Duration timeout = reading_->auto_suspend;
    learned_.meter.suspended(now, timeout > 0s ? last_busy_ + timeout : never);
    seen_->state = WarehouseState::suspended;
    seen_->clusters = 0;
  }
}

void Warehouse::on_altered(const WarehouseChange& change) {
  for_each_setting(change, ledger_.shared,
                   [](auto& setting, auto value) { setting.confirm(value); });
  ledger_changed_ = true;
  // Status should show the change at once.
  polls_.hurry();
  if (change.size) lease_size_left_.reset();
  if (change.auto_suspend) reading_->auto_suspend = *change.auto_suspend;
  if (!parameters_) return;
  parameters_->statement_timeout =
      change.statement_timeout.value_or(parameters_->statement_timeout);
  parameters_->queued_timeout = change.queued_timeout.value_or(parameters_->queued_timeout);
}

}  // namespace breakeven::warehouse

#include "controllers/warehouse/actuator.hpp"

#include "core/reasons/target.hpp"
#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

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

// Whether writing `value` goes back to rest, or comes down from above it.
template <class T>
bool returns(T value, const std::optional<T>& present, const std::optional<T>& resting) {
  return value == resting ||
         (present && resting && exceeds(*present, *resting) && exceeds(*present, value));
}

}  // namespace

void Actuator::observe(const Observation& seen) {
  if (seen.busy() || !seen.up()) printed_suspension_ = false;
}

void Actuator::forget_printed() {
  printed_ = {};
  printed_suspension_ = false;
}

Present Actuator::present(const Observation& seen) const {
  const SharedValue<int>& level = shared_.concurrency;
  return {printed_.size.value_or(shared_.size.known().value_or(seen.size)),
          seen.up() && !printed_suspension_, level.found() ? level.found() : level.known()};
}

Actuator::Difference Actuator::difference(SteadyTime now, const WarehouseReading& reading,
                                          const Plan& plan, const WarehouseChange& resting,
                                          bool automatic_too) const {
  Difference all;
  const auto add = [&]<class T>(const Proposal<T>& wanted,
                                std::optional<T> WarehouseChange::* member) {
    if (wanted.authority == Authority::automatic && !automatic_too) return false;
    all.change.*member = wanted.value;
    all.authority = std::max(all.authority, wanted.authority);
    if (std::ranges::count(all.whys, wanted.why.reason, &Why::reason) == 0)
      all.whys.push_back(wanted.why);
    return true;
  };
  const auto compare = [&]<class T>(const Proposed<T>& wanted, const SharedValue<T>& setting,
                                    std::optional<T> WarehouseChange::* member) {
    if (const std::optional<T>& printed = printed_.*member) {
      // What nothing asks for any more would have gone back to what is really there.
      if (!wanted && printed != setting.known())
        add(Proposal<T>{*setting.known(), {&reason::back_to_rest}}, member);
      if (wanted && wanted->value != printed) add(*wanted, member);
      return;
    }
    if (!wanted) return;
    const bool undo =
        !writer_.dry_run() && returns(wanted->value, setting.known(), resting.*member);
    const bool differs =
        undo ? setting.needs_write(wanted->value, now) : setting.known() != wanted->value;
    if (differs && add(*wanted, member)) all.undo = all.undo || undo;
  };
  const auto keep = [&](const Proposed<Duration>& wanted, Duration present, auto member) {
    if (wanted && wanted->value != (printed_.*member).value_or(present)) add(*wanted, member);
  };

  compare(plan.size, shared_.size, &WarehouseChange::size);
  compare(plan.clusters, shared_.clusters, &WarehouseChange::clusters);
  compare(plan.scaling_policy, shared_.policy, &WarehouseChange::scaling_policy);
  keep(plan.auto_suspend, reading.auto_suspend, &WarehouseChange::auto_suspend);
  if (const auto& parameters = parameters_.known()) {
    compare(plan.concurrency, shared_.concurrency, &WarehouseChange::max_concurrency);
    keep(plan.statement_timeout, parameters->statement_timeout,
         &WarehouseChange::statement_timeout);
    keep(plan.queued_timeout, parameters->queued_timeout, &WarehouseChange::queued_timeout);
  }
  fit_clusters_to_size(all.change, printed_);
  return all;
}

// Snowflake refuses a size at which the cluster range is too wide, so both go in one ALTER.
void Actuator::fit_clusters_to_size(WarehouseChange& change, const WarehouseChange& printed) const {
  const auto present = printed.clusters ? printed.clusters : shared_.clusters.known();
  const auto size = change.size ? change.size : printed.size ? printed.size : shared_.size.known();
  if (!present || !size || (!change.size && !change.clusters)) return;
  const CountRange wanted = change.clusters.value_or(*present);
  const CountRange range = fit_clusters(wanted, *size);
  if (range != wanted) change.clusters = range == *present ? std::nullopt : std::optional(range);
}

bool Actuator::alter(Tick& tick, const WarehouseReading& reading, const Plan& plan,
                     const WarehouseChange& resting) {
  const SteadyTime now = tick.now.steady;
  Difference all = difference(now, reading, plan, resting, true);
  const bool differs = all.change.size || all.change.clusters || all.change.max_concurrency;
  if (all.change == WarehouseChange{}) {
    if (!writer_.writing() && !writer_.dry_run()) writer_.withdraw<AlterWarehouse>();
    return false;
  }
  if (!writer_.allows(now, Authority::automatic))
    all = difference(now, reading, plan, resting, false);
  send(tick, reading, std::move(all));
  return differs;
}

void Actuator::undo_live_changes(Tick& tick, const WarehouseReading& reading,
                                 const WarehouseChange& resting, Authority authority) {
  if (writer_.writing()) return;
  Difference all{.whys = {{&reason::dry_run_undo}}, .authority = authority, .undo = true};
  SharedSettings::each(shared_, [&](const char* /*name*/, auto& setting, auto member) {
    const auto& value = resting.*member;
    if (!value || !setting.found()) return;
    if (setting.may_become_other_than(*value, tick.now.steady) || setting.ours()) {
      if (setting.needs_write(*value, tick.now.steady)) all.change.*member = value;
    }
    // From here on, a change to the config's resting values must not be sent.
    if (!(all.change.*member) && setting.state().unconfirmed.empty()) setting.leave();
  });
  if (all.change == WarehouseChange{}) return writer_.withdraw<AlterWarehouse>();
  fit_clusters_to_size(all.change, {});
  send(tick, reading, std::move(all));
}

void Actuator::send(Tick& tick, const WarehouseReading& reading, Difference difference) {
  const WarehouseChange& change = difference.change;
  if (change == WarehouseChange{}) return;
  const Admission admission =
      writer_.write(tick, {AlterWarehouse{reading.name, change}, std::move(difference.whys),
                           difference.authority, difference.undo});
  if (admission == Admission::printed) overlay(printed_, change);
  if (admission != Admission::sent) return;
  printed_ = {};
  SharedSettings::each(shared_, [&](const char* /*name*/, auto& setting, auto member) {
    if (change.*member) setting.on_sent(*(change.*member), tick.now.wall);
  });
}

void Actuator::set_power(Tick& tick, const WarehouseReading& reading,
                         const Proposal<Power>& power) {
  // An older reading cannot show what our last write did.
  if (!writer_.confirmed()) return;
  if (power.value != Power::resume) writer_.withdraw<ResumeWarehouse>();
  if (power.value == Power::resume) {
    writer_.write(tick, {ResumeWarehouse{reading.name}, {power.why}, power.authority});
  } else if (power.value == Power::suspend) {
    printed_suspension_ =
        writer_.write(tick, {SuspendWarehouse{reading.name}, {power.why}}) == Admission::printed;
  } else if (reading.state != WarehouseState::started || reading.running > 0) {
    writer_.withdraw<SuspendWarehouse>();
  }
}

void Actuator::on_altered(SteadyTime now, const WarehouseChange& change, const Answer& answer) {
  const auto* failure = std::get_if<Failure>(&answer);
  SharedSettings::each(shared_, [&](const char* /*name*/, auto& setting, auto member) {
    if (!(change.*member)) return;
    failure ? setting.on_failed(failure->fault, now) : setting.on_written(*(change.*member));
  });
  failure ? parameters_.read_again() : parameters_.on_written(change);
}

}  // namespace breakeven::warehouse

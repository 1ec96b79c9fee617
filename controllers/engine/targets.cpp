#include "controllers/engine/targets.hpp"

#include "controllers/runner/runner.hpp"
#include "core/reasons/target.hpp"
#include "core/text.hpp"

namespace breakeven {

Targets::Targets(Tick& tick, std::vector<Record> records) {
  configure(tick);
  budgets_.load(records);
  std::ranges::stable_sort(records, {}, &Record::target);
  for (auto first = records.begin(); first != records.end();) {
    const std::string& name = first->target;
    const auto last = std::ranges::upper_bound(first, records.end(), name, {}, &Record::target);
    const std::span<const Record> own(first, last);
    first = last;
    const auto has = [&](std::string_view kind) {
      return std::ranges::find(own, kind, &Record::kind) != own.end();
    };
    if (!slots_.contains(name)) {
      if (has("warehouse")) ensure<Warehouse>(tick, name, account_.polls()).set_removed(true);
      if (has(Runner::record_kind)) ensure<Runner>(tick, name, pause_quota_).set_removed(true);
    }
    if (const auto slot = slots_.find(name); slot != slots_.end())
      slot->second.target->load(tick, own);
  }
  list_targets(tick);
}

void Targets::reconfigure(Tick& tick) {
  for (auto& [name, slot] : slots_) slot.target->set_removed(true);
  configure(tick);
  list_targets(tick);
}

void Targets::configure(Tick& tick) {
  const Settings& settings = tick.settings;
  for (const WarehouseSettings& warehouse : settings.warehouses) {
    ensure<Warehouse>(tick, warehouse.name, account_.polls())
        .configure(warehouse, settings.dry_run || warehouse.dry_run);
  }
  for (const RunnerSettings& runner : settings.runners) {
    ensure<Runner>(tick, runner.name, pause_quota_)
        .configure(runner, settings.dry_run || runner.dry_run);
  }
}

template <class Kind, class... Arguments>
Kind& Targets::ensure(Tick& tick, const std::string& name, Arguments&... arguments) {
  std::unique_ptr<Target>& target = slots_[name].target;
  if (dynamic_cast<Kind*>(target.get()) == nullptr) {
    // The name has passed to a target of the other kind.
    if (target) target->forget(tick);
    target = std::make_unique<Kind>(name, arguments...);
    target->load(tick, {});
  }
  target->set_removed(false);
  return static_cast<Kind&>(*target);
}

void Targets::list_targets(Tick& tick) {
  std::vector<Warehouse*> warehouses;
  targets_.clear();
  warehouse_slots_.clear();
  for (auto& [name, slot] : slots_) {
    targets_.push_back(slot.target.get());
    if (auto* warehouse = dynamic_cast<Warehouse*>(slot.target.get())) {
      warehouses.push_back(warehouse);
      warehouse_slots_.push_back(&slot);
    }
  }
  budgets_.configure(tick, warehouses);
  account_.set_warehouses(std::move(warehouses));
  touch_all();
}

void Targets::on_result(Tick& tick, const SentCommand& sent, Answer& answer) {
  if (sent.command.target.empty()) {
    const bool for_warehouses = account_.on_result(tick, sent.command.action, answer);
    budgets_.on_result(tick, sent.command.action, answer);
    if (!for_warehouses) return;
    for (Slot* slot : warehouse_slots_) touch(*slot);
  } else if (const auto slot = slots_.find(sent.command.target); slot != slots_.end()) {
    slot->second.target->on_result(tick, sent, answer);
    touch(slot->second);
  }
}

SteadyTime Targets::step(Tick& tick) {
  for (const Warehouse* warehouse : budgets_.step(tick)) touch(*warehouse);
  for (auto due = agenda_.begin(); due != agenda_.end() && due->first <= tick.now.steady; ++due) {
    touch(slots_.find(due->second)->second);
  }
  std::vector<std::string> gone;
  for (Slot* slot : touched_) {
    if (!step_slot(tick, *slot)) gone.push_back(slot->target->name());
  }
  touched_.clear();
  if (!gone.empty()) {
    for (const std::string& name : gone) slots_.erase(name);
    list_targets(tick);
    return tick.now.steady;
  }
  return std::min(
      {account_.step(tick), budgets_.wake(), agenda_.empty() ? never : agenda_.begin()->first});
}

// Returns false once a target that has left the config is restored and forgotten.
bool Targets::step_slot(Tick& tick, Slot& slot) {
  Target& target = *slot.target;
  slot.touched = false;
  if (target.removed()) target.drop_leases(tick);
  SteadyTime wake = target.step(tick);
  const bool gone = target.removed() && target.at_rest() && tick.gate.open();
  if (gone) {
    tick.gate.journal({tick.now.wall, target.name(), std::string(reason::target_removed.code)});
    target.forget(tick);
    wake = never;
  }
  if (wake != slot.wake) {
    const std::string& key = slots_.find(target.name())->first;
    agenda_.erase({slot.wake, key});
    if (wake != never) agenda_.emplace(wake, key);
    slot.wake = wake;
  }
  return !gone;
}

Target* Targets::find(std::string_view name) const {
  if (const auto slot = slots_.find(name); slot != slots_.end()) return slot->second.target.get();
  const std::string upper = to_upper(name);
  const auto alike = [&](const Target* target) {
    return target->name().size() == name.size() && to_upper(target->name()) == upper;
  };
  return std::ranges::count_if(targets_, alike) == 1 ? *std::ranges::find_if(targets_, alike)
                                                     : nullptr;
}

void Targets::touch(const Target& target) { touch(slots_.find(target.name())->second); }

void Targets::touch_all() {
  for (auto& [name, slot] : slots_) touch(slot);
}

void Targets::touch(Slot& slot) {
  if (!std::exchange(slot.touched, true)) touched_.push_back(&slot);
}

}  // namespace breakeven

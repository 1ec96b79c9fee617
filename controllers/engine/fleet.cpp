#include "controllers/engine/fleet.hpp"

#include "controllers/engine/reasons.hpp"
#include "controllers/runner/runner.hpp"
#include "controllers/text.hpp"

namespace breakeven {

Fleet::Fleet(Turn& turn, std::vector<Record> records) {
  configure(turn);
  treasury_.load(records);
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
      if (has("warehouse")) ensure<Warehouse>(turn, name, account_.polls()).set_removed(true);
      if (has(Runner::record_kind)) ensure<Runner>(turn, name, pause_quota_).set_removed(true);
    }
    if (const auto slot = slots_.find(name); slot != slots_.end())
      slot->second.target->load(turn, own);
  }
  list_targets(turn);
}

void Fleet::reconfigure(Turn& turn) {
  for (auto& [name, slot] : slots_) slot.target->set_removed(true);
  configure(turn);
  list_targets(turn);
}

void Fleet::configure(Turn& turn) {
  const Settings& settings = turn.settings;
  for (const WarehouseSettings& warehouse : settings.warehouses) {
    ensure<Warehouse>(turn, warehouse.name, account_.polls())
        .configure(warehouse, settings.dry_run || warehouse.dry_run);
  }
  for (const RunnerSettings& runner : settings.runners) {
    ensure<Runner>(turn, runner.name, pause_quota_)
        .configure(runner, settings.dry_run || runner.dry_run);
  }
}

template <class Kind, class... Arguments>
Kind& Fleet::ensure(Turn& turn, const std::string& name, Arguments&... arguments) {
  std::unique_ptr<Target>& target = slots_[name].target;
  if (dynamic_cast<Kind*>(target.get()) == nullptr) {
    // The name has passed to a target of the other kind.
    if (target) target->forget(turn);
    target = std::make_unique<Kind>(name, arguments...);
    target->load(turn, {});
  }
  target->set_removed(false);
  return static_cast<Kind&>(*target);
}

void Fleet::list_targets(Turn& turn) {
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
  treasury_.configure(turn, warehouses);
  account_.set_warehouses(std::move(warehouses));
  touch_all();
}

void Fleet::on_result(Turn& turn, const Errand& errand, Answer& answer) {
  if (errand.command.target.empty()) {
    const bool for_warehouses = account_.on_result(turn, errand.command.action, answer);
    treasury_.on_result(turn, errand.command.action, answer);
    if (!for_warehouses) return;
    for (Slot* slot : warehouse_slots_) touch(*slot);
  } else if (const auto slot = slots_.find(errand.command.target); slot != slots_.end()) {
    slot->second.target->on_result(turn, errand, answer);
    touch(slot->second);
  }
}

SteadyTime Fleet::step(Turn& turn) {
  for (const Warehouse* warehouse : treasury_.step(turn)) touch(*warehouse);
  for (auto due = agenda_.begin(); due != agenda_.end() && due->first <= turn.now.steady; ++due) {
    touch(slots_.find(due->second)->second);
  }
  std::vector<std::string> gone;
  for (Slot* slot : touched_) {
    if (!step_slot(turn, *slot)) gone.push_back(slot->target->name());
  }
  touched_.clear();
  if (!gone.empty()) {
    for (const std::string& name : gone) slots_.erase(name);
    list_targets(turn);
    return turn.now.steady;
  }
  return std::min(
      {account_.step(turn), treasury_.wake(), agenda_.empty() ? never : agenda_.begin()->first});
}

// Returns false once a target that has left the config is restored and forgotten.
bool Fleet::step_slot(Turn& turn, Slot& slot) {
  Target& target = *slot.target;
  slot.touched = false;
  if (target.removed()) target.drop_leases(turn);
  SteadyTime wake = target.step(turn);
  const bool gone = target.removed() && target.at_rest() && turn.gate.open();
  if (gone) {
    turn.gate.journal({turn.now.wall, target.name(), std::string(reason::target_removed.code)});
    target.forget(turn);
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

Target* Fleet::find(std::string_view name) const {
  if (const auto slot = slots_.find(name); slot != slots_.end()) return slot->second.target.get();
  const std::string upper = to_upper(name);
  const auto alike = [&](const Target* target) {
    return target->name().size() == name.size() && to_upper(target->name()) == upper;
  };
  return std::ranges::count_if(targets_, alike) == 1 ? *std::ranges::find_if(targets_, alike)
                                                     : nullptr;
}

void Fleet::touch(const Target& target) { touch(slots_.find(target.name())->second); }

void Fleet::touch_all() {
  for (auto& [name, slot] : slots_) touch(slot);
}

void Fleet::touch(Slot& slot) {
  if (!std::exchange(slot.touched, true)) touched_.push_back(&slot);
}

}  // namespace breakeven

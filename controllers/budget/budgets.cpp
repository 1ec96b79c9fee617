#include "controllers/budget/budgets.hpp"

#include "core/fields.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace {

constexpr Duration review_period = 15s;
// What a crash can lose, until metering history makes it good.
constexpr Duration save_period = 1min;

}  // namespace

void Budgets::load(std::span<const Record> records) {
  for (const Record& record : records) {
    if (record.kind == "budget") {
      entries_[record.key].budget = from_fields<budget::Budget>(*record.fields);
    } else if (record.kind == "monitor") {
      watches_[record.key] = from_fields<budget::MonitorWatch>(*record.fields);
    }
  }
}

void Budgets::configure(Tick& tick, const std::vector<Warehouse*>& warehouses) {
  const auto before = std::exchange(members_, {});
  for (Warehouse* warehouse : warehouses) {
    warehouse->set_restraint(Restraint::none);
    if (warehouse->removed()) continue;
    const auto known = before.find(warehouse->name());
    members_[warehouse->name()] = {
        warehouse, known == before.end() ? warehouse->spent() : known->second.counted};
  }

  auto dropped = std::exchange(entries_, {});
  for (const BudgetSettings& settings : tick.settings.budgets) {
    auto kept = dropped.extract(settings.name);
    Entry& entry = entries_[settings.name];
    entry = {.settings = settings};
    if (kept) entry.budget = std::move(kept.mapped().budget);
    const std::set<std::string> names(settings.targets.begin(), settings.targets.end());
    if (!std::ranges::equal(names, entry.budget.targets)) {
      entry.budget.targets.assign(names.begin(), names.end());
      entry.budget.spending.regroup();
    }
    entry.changed = true;
    for (const std::string& name : names) {
      if (const auto member = members_.find(name); member != members_.end()) {
        entry.members.push_back(&member->second);
      }
    }
  }
  for (const auto& [name, entry] : dropped) tick.gate.store({"budget", "", name});
  next_review_ = long_ago;
}

std::vector<Warehouse*> Budgets::step(Tick& tick) {
  if (entries_.empty() || (tick.now.steady < next_review_ && !tick.gate.stopping())) return {};
  next_review_ = tick.now.steady + review_period;
  for (auto& [name, entry] : entries_) review(tick, entry);
  for (auto& [name, member] : members_) member.counted = member.warehouse->spent();
  return share_restraint();
}

void Budgets::review(Tick& tick, Entry& entry) {
  budget::Budget& budget = entry.budget;
  budget.advance(tick.now.wall, entry.settings.period);
  for (const Member* member : entry.members) {
    // The meter of a warehouse that was made anew starts again.
    const Credits added = std::max(Credits{}, member->warehouse->spent() - member->counted);
    if (member->warehouse->reading()) budget.add(added);
    entry.changed |= added > Credits{};
  }
  // What cannot be stored would be said again.
  if (!tick.gate.open()) return;
  const std::vector<Why> news = budget.review(tick.now.wall, entry.settings);
  for (const Why& why : news) {
    tick.gate.journal(
        {tick.now.wall, entry.settings.name, std::string(why.reason->code), why.facts});
  }
  // Idle hours are worth storing too, for the forecast.
  const Duration wait = !entry.changed ? 1h : tick.gate.stopping() ? 0s : save_period;
  if (news.empty() && tick.now.steady < entry.saved + wait) return;
  tick.gate.store({.kind = "budget", .key = entry.settings.name, .fields = to_fields(budget)});
  entry.changed = false;
  entry.saved = tick.now.steady;
}

// A warehouse in several budgets follows the tightest.
std::vector<Warehouse*> Budgets::share_restraint() {
  std::map<const Member*, Restraint> tightest;
  for (const auto& [name, entry] : entries_) {
    if (entry.budget.restraint == Restraint::none) continue;
    for (const Member* member : entry.members) {
      tightest[member] = std::max(tightest[member], entry.budget.restraint);
    }
  }
  std::vector<Warehouse*> changed;
  for (auto& [name, member] : members_) {
    const auto found = tightest.find(&member);
    const Restraint restraint = found == tightest.end() ? Restraint::none : found->second;
    if (std::exchange(member.restraint, restraint) == restraint) continue;
    member.warehouse->set_restraint(restraint);
    changed.push_back(member.warehouse);
  }
  return changed;
}

std::vector<BudgetStatus> Budgets::statuses(WallTime now) const {
  std::vector<BudgetStatus> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_)
    all.push_back(entry.budget.status(now, entry.settings));
  return all;
}

std::set<std::string> Budgets::Entry::stored_names() const {
  std::set<std::string> names;
  for (const Member* member : members) {
    const auto& reading = member->warehouse->reading();
    names.insert(reading ? reading->name : to_upper(member->warehouse->name()));
  }
  return names;
}

}  // namespace breakeven

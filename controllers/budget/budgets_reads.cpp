// Snowflake's own figures: resource monitors, which are free to read, and metering history, which
// needs a running warehouse.
#include "controllers/budget/budgets.hpp"
#include "core/fields.hpp"
#include "core/reasons/budget.hpp"

namespace breakeven {
namespace {

constexpr Duration monitor_period = 5min;
constexpr Duration period_with_no_monitor = 1h;

// What a monitor has counted is the group's only if it began inside the period, and all of the
// monitor's warehouses are in the group.
bool counts_for(const MonitorReading& monitor, const std::vector<std::string>& attached,
                const std::set<std::string>& group, const budget::Span& period, WallTime now) {
  const auto span = budget::monitor_period_at(monitor, now);
  // Its count may lag a reset.
  return monitor.used && !monitor.account_level && span && span->start >= period.start &&
         now >= span->start + 30min &&
         std::ranges::all_of(attached, [&](const auto& name) { return group.contains(name); });
}

}  // namespace

void Budgets::on_result(Tick& tick, const Action& action, const Answer& answer) {
  if (const auto* account = std::get_if<std::vector<WarehouseReading>>(&answer)) {
    read_monitors(tick, *account);
    read_metering(tick);
  } else if (std::holds_alternative<ReadMonitors>(action)) {
    const auto* monitors = std::get_if<std::vector<MonitorReading>>(&answer);
    if (monitors != nullptr) on_monitors(tick, *monitors);
    monitors_due_ = tick.now.steady + (watches_.empty() ? period_with_no_monitor : monitor_period);
  } else if (const auto* read = std::get_if<ReadMetering>(&action)) {
    on_metering(tick, read->since, answer);
  }
}

void Budgets::read_monitors(Tick& tick, const std::vector<WarehouseReading>& account) {
  if (tick.now.steady < monitors_due_ || members_.empty()) return;
  attached_.clear();
  for (const WarehouseReading& warehouse : account) {
    if (!warehouse.resource_monitor.empty()) {
      attached_[warehouse.resource_monitor].push_back(warehouse.name);
    }
  }
  tick.gate.read(tick.now, "", ReadMonitors{});
  monitors_due_ = never;
}

void Budgets::on_monitors(Tick& tick, const std::vector<MonitorReading>& monitors) {
  if (!tick.gate.open()) return;
  std::set<std::string> watched;
  for (const MonitorReading& monitor : monitors) {
    const std::string warehouses = warehouses_under(monitor);
    if (warehouses.empty()) continue;
    watched.insert(monitor.name);
    watch_monitor(tick, monitor, warehouses);
  }
  std::erase_if(watches_, [&](const auto& watch) {
    if (watched.contains(watch.first)) return false;
    tick.gate.store({"monitor", "", watch.first});
    return true;
  });

  for (auto& [name, entry] : entries_) {
    const std::set<std::string> group = entry.stored_names();
    Credits counted;
    for (const MonitorReading& monitor : monitors) {
      const auto attached = attached_.find(monitor.name);
      if (attached != attached_.end() &&
          counts_for(monitor, attached->second, group, entry.budget.spending.period(),
                     tick.now.wall)) {
        counted += *monitor.used;
      }
    }
    entry.budget.spending.set_floor(counted);
  }
  next_review_ = long_ago;
}

void Budgets::watch_monitor(Tick& tick, const MonitorReading& monitor,
                            const std::string& warehouses) {
  budget::MonitorWatch& watch = watches_[monitor.name];
  const budget::MonitorWatch before = watch;
  if (const auto why = watch.observe(tick.now.wall, monitor, warehouses)) {
    tick.gate.journal({tick.now.wall, "", std::string(why->reason->code), why->facts});
  }
  if (watch != before) {
    tick.gate.store({.kind = "monitor", .key = monitor.name, .fields = to_fields(watch)});
  }
}

// "BI, ETL, LOADING and 12 more"; empty if it covers no managed warehouse.
std::string Budgets::warehouses_under(const MonitorReading& monitor) const {
  constexpr int most_named = 3;
  std::string names;
  int count = 0;
  for (const auto& [name, member] : members_) {
    const auto& reading = member.warehouse->reading();
    if (!reading || (!monitor.account_level && reading->resource_monitor != monitor.name)) continue;
    if (++count <= most_named) names += (names.empty() ? "" : ", ") + name;
  }
  return count > most_named ? names + " and " + std::to_string(count - most_named) + " more"
                            : names;
}

void Budgets::read_metering(Tick& tick) {
  if (tick.now.steady < metering_due_) return;
  std::optional<WallTime> since;
  for (const auto& [name, entry] : entries_) {
    const budget::Spending& spending = entry.budget.spending;
    if (!spending.wants_metering(tick.now.wall)) continue;
    since = std::min(since.value_or(WallTime::max()), spending.metering_since());
  }
  if (!since) return;
  std::string host = tick.settings.history_warehouse;
  for (auto next = members_.begin(); host.empty() && next != members_.end(); ++next) {
    const Warehouse& warehouse = *next->second.warehouse;
    if (warehouse.settings().history && warehouse.can_host_query(tick.now)) {
      host = warehouse.reading()->name;
    }
  }
  if (host.empty()) return;
  tick.gate.read(tick.now, "", ReadMetering{std::move(host), *since});
  metering_due_ = never;
}

void Budgets::on_metering(Tick& tick, WallTime since, const Answer& answer) {
  const auto* rows = std::get_if<std::vector<MeteredHour>>(&answer);
  if (rows == nullptr) {
    const auto* known = std::get_if<Failure>(&answer);
    const Failure failure = known ? *known : Failure{Fault::malformed, "no rows"};
    metering_due_ = tick.now.steady + metering_backoff_.fail(tick.now.steady, failure);
    if (metering_backoff_.failures() > 1) return;
    tick.gate.journal({tick.now.wall,
                       "",
                       std::string(reason::metering_unreadable.code),
                       {{"problem", failure.message}}});
    return;
  }
  metering_backoff_.succeed();
  metering_due_ = tick.now.steady + 10min;
  for (auto& [name, entry] : entries_) {
    const std::set<std::string> group = entry.stored_names();
    std::map<WallTime, Credits> hours;
    for (const MeteredHour& row : *rows) {
      if (group.contains(row.warehouse) && row.credits >= Credits{}) {
        hours[std::chrono::floor<std::chrono::hours>(row.start)] += row.credits;
      }
    }
    entry.budget.spending.reconcile(tick.now.wall, since, hours);
    entry.changed = true;
  }
  next_review_ = long_ago;
}

}  // namespace breakeven

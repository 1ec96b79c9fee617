#include "controllers/budget/monitors.hpp"

#include <fmt/format.h>

#include "core/fields.hpp"

namespace breakeven::budget {
namespace {

constexpr Duration monitor_period = 5min;
constexpr Duration period_with_no_monitor = 1h;

// "BI, ETL, LOADING and 12 more"; empty if it covers no managed warehouse.
std::string warehouses_under(const MonitorReading& monitor, std::span<const Spender> spenders) {
  constexpr std::size_t most_named = 3;
  std::vector<std::string_view> names;
  for (const Spender& one : spenders) {
    if (one.reading && (monitor.account_level || one.reading->resource_monitor == monitor.name))
      names.emplace_back(one.name);
  }
  if (names.size() <= most_named) return fmt::to_string(fmt::join(names, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(names).first(most_named), ", "),
                     names.size() - most_named);
}

}  // namespace

Monitors::Monitors(std::span<const Record> records) {
  for (const Record& record : records) {
    if (record.kind == "monitor") watches_[record.key] = from_fields<MonitorWatch>(*record.fields);
  }
}

void Monitors::read_if_due(Tick& tick, const std::vector<WarehouseReading>& account) {
  if (tick.now.steady < due_) return;
  attached_.clear();
  for (const WarehouseReading& warehouse : account) {
    if (!warehouse.resource_monitor.empty())
      attached_[warehouse.resource_monitor].push_back(warehouse.name);
  }
  tick.gate.send_now(tick.now, "", ReadMonitors{});
  due_ = never;
}

void Monitors::on_answer(Tick& tick, const std::vector<MonitorReading>* monitors,
                         std::span<const Spender> spenders) {
  // A warning that cannot be stored would be given again.
  if (monitors != nullptr && tick.gate.open()) {
    std::set<std::string> watched;
    for (const MonitorReading& monitor : *monitors) {
      const std::string warehouses = warehouses_under(monitor, spenders);
      if (warehouses.empty()) continue;
      watched.insert(monitor.name);
      watch(tick, monitor, warehouses);
    }
    std::erase_if(watches_, [&](const auto& watch) {
      if (watched.contains(watch.first)) return false;
      tick.gate.store({"monitor", "", watch.first});
      return true;
    });
  }
  due_ = tick.now.steady + (watches_.empty() ? period_with_no_monitor : monitor_period);
}

void Monitors::watch(Tick& tick, const MonitorReading& monitor, const std::string& warehouses) {
  MonitorWatch& watch = watches_[monitor.name];
  const MonitorWatch before = watch;
  if (const auto why = watch.observe(tick.now.wall, monitor, warehouses))
    tick.gate.journal(tick.now.wall, "", *why);
  if (watch != before)
    tick.gate.store({.kind = "monitor", .key = monitor.name, .fields = to_fields(watch)});
}

Credits Monitors::counted(const std::vector<MonitorReading>& monitors,
                          const std::set<std::string>& group, const Span& period,
                          WallTime now) const {
  Credits total;
  for (const MonitorReading& monitor : monitors) {
    const auto attached = attached_.find(monitor.name);
    const auto span = monitor_period_at(monitor, now);
    // Its count may lag a reset.
    if (attached != attached_.end() && monitor.used && !monitor.account_level && span &&
        span->start >= period.start && now >= span->start + 30min &&
        std::ranges::all_of(attached->second, [&](auto& name) { return group.contains(name); }))
      total += *monitor.used;
  }
  return total;
}

}  // namespace breakeven::budget

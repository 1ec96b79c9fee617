#include "controllers/warehouse/history/history_reads.hpp"

#include "controllers/warehouse/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

constexpr std::size_t most_at_once = 20;
constexpr Range<Duration> timeouts{20s, 60s};  // With less, a read would often be wasted.
// Rows in one answer, which bounds the memory that it takes, and the least for one warehouse.
constexpr Range<int> row_limits{1'000, 10'000};

// Idle time that is paid for is better than sharing with people's work.
std::optional<QueryHost> cheapest_host(Now now, std::span<Warehouse* const> warehouses) {
  std::optional<QueryHost> best;
  for (const Warehouse* warehouse : warehouses) {
    auto host = warehouse->as_query_host(now);
    const auto cost = [](const QueryHost& one) { return one.cost(timeouts.min); };
    if (host && (!best || cost(*host) < cost(*best))) best = std::move(host);
  }
  return best;
}

}  // namespace

QueryHost dedicated_host(const std::string& name, const WarehouseReading* reading,
                         const Rates& rates) {
  if (reading == nullptr) return {name, rates.gen1, 0s, billing_minimum};
  const CreditsPerHour rate = rates.per_node(reading->hardware) *
                              nodes_of(reading->size.value_or(Size::xsmall)) *
                              reading->clusters.value_or(CountRange{1, 1}).min;
  // The read also starts its AUTO_SUSPEND afresh.
  const bool stays_up = reading->running > 0 ||
                        (reading->state == WarehouseState::started && reading->auto_suspend == 0s);
  return {name, rate, 0s, stays_up ? 0s : std::max(billing_minimum, reading->auto_suspend)};
}

void HistoryReads::read_if_due(Tick& tick, std::span<Warehouse* const> warehouses,
                               const std::optional<QueryHost>& dedicated) {
  if (!host_.name.empty() || tick.gate.stopping()) return;
  std::vector<const Warehouse*> due;
  for (const Warehouse* warehouse : warehouses) {
    if (warehouse->wants_history(tick.now)) due.push_back(warehouse);
  }
  const auto host = due.empty() || dedicated ? dedicated : cheapest_host(tick.now, warehouses);
  if (due.empty() || !host) return;
  // Those that can pay most go first, and the others then come to the top.
  std::ranges::sort(due, std::greater{}, &Warehouse::history_budget);
  due.resize(std::min(due.size(), most_at_once));

  ReadHistory read{.run_on = host->name,
                   .limit = row_limits.clamp(row_limits.max / static_cast<int>(due.size()))};
  Credits budget;
  for (const Warehouse* warehouse : due) {
    budget += warehouse->history_budget();
    read.wanted.push_back({warehouse->reading()->name, warehouse->history_since(tick.now)});
  }
  const double affordable = std::min(budget / (host->rate * 1s), to_seconds(24h));
  read.timeout = std::min(timeouts.max, host->free + from_seconds(affordable) - host->extra);
  if (read.timeout < timeouts.min) return;
  read.timeout = std::chrono::floor<std::chrono::seconds>(read.timeout);
  host_ = *host;
  tick.gate.send_now(tick.now, "", std::move(read));
}

void HistoryReads::on_answer(Tick& tick, const SentCommand& sent, Answer& answer,
                             std::span<Warehouse* const> warehouses) {
  const auto& read = std::get<ReadHistory>(sent.command.action);
  auto* history = std::get_if<History>(&answer);
  // One that failed may have run for all of that time.
  const Duration took = history != nullptr ? history->took : tick.now.steady - sent.asked;
  const Credits cost = std::exchange(host_, {}).cost(std::min(took, read.timeout));

  std::vector<Warehouse*> readers;
  Credits budget;
  for (Warehouse* warehouse : warehouses) {
    const auto& reading = warehouse->reading();
    if (!reading ||
        std::ranges::count(read.wanted, reading->name, &ReadHistory::Wanted::warehouse) == 0)
      continue;
    readers.push_back(warehouse);
    budget += warehouse->history_budget();
  }
  for (Warehouse* warehouse : readers) {
    if (budget > Credits{})
      warehouse->charge_for_history(cost * (warehouse->history_budget() / budget));
    if (history == nullptr) {
      warehouse->on_history_failed(tick, failure_in(answer));
    } else {
      const std::string& name = warehouse->reading()->name;
      // A truncated answer is full, however few of its rows were of use.
      warehouse->on_history(tick, sent.asked, std::move(history->rows[name]),
                            history->truncated.contains(name) ? 0 : read.limit);
    }
  }
}

}  // namespace breakeven::warehouse

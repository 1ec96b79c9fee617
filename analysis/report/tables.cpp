#include "analysis/report/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/wording.hpp"

namespace breakeven::analysis {
namespace {

std::vector<std::string> credits_row(const std::string& name, Credits before, Credits after,
                                     const Savings& savings) {
  return {name,
          figure(before),
          figure(after),
          change(before.value(), after.value()),
          figure(savings.idle),
          figure(savings.clusters),
          figure(savings.size)};
}

}  // namespace

TextTable credits_table(const Replay& replay) {
  TextTable table{{"Warehouse", "Today", "With breakeven", "Change", "Idle", "Clusters", "Size"}};
  for (const WarehouseReplay& one : replay.warehouses) {
    table.rows.push_back(
        credits_row(one.name, one.as_configured.credits, one.with_breakeven.credits, one.savings));
  }
  if (table.rows.size() > 1) {
    table.rows.push_back(
        credits_row("Total", replay.as_configured, replay.with_breakeven, replay.savings));
  }
  return table;
}

TextTable comparison_table(const WarehouseReplay& warehouse) {
  const Performance& before = warehouse.as_configured;
  const Performance& after = warehouse.with_breakeven;
  const auto wait = [&](const char* name, Duration Latency::* measure) {
    return std::vector<std::string>{name, describe_wait(warehouse.observed.*measure),
                                    describe_wait(before.latency.*measure),
                                    describe_wait(after.latency.*measure)};
  };
  return {
      {"", "Recorded", "Today", "With breakeven"},
      {{"Credits", "", figure(before.credits), figure(after.credits)},
       {"Idle credits", "", figure(before.idle_credits), figure(after.idle_credits)},
       {"Resumes", "", grouped(before.resumes), grouped(after.resumes)},
       wait("Latency, mean", &Latency::mean),
       wait("Latency, p95", &Latency::p95),
       wait("Queueing, mean", &Latency::mean_queued),
       wait("Queueing, p95", &Latency::p95_queued),
       {"Worst delay", "", describe_wait(before.worst_delay), describe_wait(after.worst_delay)}}};
}

std::string describe_slowdown(const WarehouseReplay& warehouse) {
  const Slowdown& slowdown = warehouse.slowdown;
  const std::string limit = slowdown.max_slowdown && slowdown.allowed
                                ? fmt::format("a max_slowdown of {}% allows {} longer",
                                              figure(100 * slowdown.max_slowdown->value()),
                                              describe_wait(*slowdown.allowed))
                                : "its hour_value decides, as it has no max_slowdown";
  return fmt::format(
      "The average statement takes {} {} ({}); {}. A cold cache {} work {} times as slow.",
      describe_wait(std::chrono::abs(slowdown.added)), slowdown.added < 0s ? "less" : "longer",
      change(1, 1 + slowdown.share), limit,
      warehouse.cold_factor_measured ? "made its" : "is taken to make",
      figure(warehouse.cold_factor));
}

TextTable spend_table(const std::string& heading, const std::vector<Spend>& spend, Credits whole) {
  TextTable table{{heading, "Credits", "Share"}};
  for (const Spend& one : spend) {
    table.rows.push_back({one.name, figure(one.credits), percent(one.credits / whole)});
  }
  return table;
}

std::string describe_saving(const Replay& replay) {
  const Credits saved = replay.savings.total();
  const Credits amount(std::abs(saved.value()));
  return fmt::format("breakeven would have {} {} credits, {} of {}.",
                     saved < Credits{} ? "added" : "saved", figure(amount),
                     percent(amount / replay.as_configured), figure(replay.as_configured));
}

std::string describe_size_saving(const Replay& replay) {
  const auto sized = [](const WarehouseReplay& one) { return one.limits.sizes.has_value(); };
  if (std::ranges::none_of(replay.warehouses, sized)) return {};
  const Savings& savings = replay.savings;
  const std::string scaling =
      replay.speedup_given
          ? fmt::format("each size is {} times as fast as the one below", replay.speedup)
          : "each statement scales as is usual for its length";
  return fmt::format(
      "History shows a statement at one size only. Size saves {} credits if {}, and {} to {} from "
      "work that does not scale to work that doubles with each size. A statement that used only "
      "some nodes is taken to need no more.",
      figure(savings.size), scaling, figure(savings.size_range.min),
      figure(savings.size_range.max));
}

}  // namespace breakeven::analysis

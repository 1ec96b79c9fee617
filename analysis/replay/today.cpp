#include "analysis/replay/today.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace breakeven::analysis {
namespace {

// An upsize came just before its first statement, and a downsize just after the last big one.
std::vector<Resize> resizes_in(const Queries& queries, Duration provisioning) {
  const auto differs = [&](const Query& query) { return query.size != queries.front().size; };
  if (std::ranges::none_of(queries, differs)) return {};
  std::vector<Resize> resizes;
  WallTime last_end = WallTime::min();
  for (const std::uint32_t at : order_of_start(queries)) {
    const Query& query = queries[at];
    if (resizes.empty()) {
      resizes.push_back({queries.front().arrival, query.size});
    } else if (query.size != resizes.back().size) {
      const WallTime when = query.size > resizes.back().size
                                ? query.start() - provisioning
                                : std::min(last_end, query.start() - 1ms);
      resizes.push_back({std::max(when, resizes.back().at), query.size});
    }
    last_end = std::max(last_end, query.end());
  }
  return resizes;
}

Size longest_held(const std::vector<Resize>& resizes, WallTime end) {
  std::array<Duration, size_count> held{};
  for (std::size_t i = 0; i < resizes.size(); ++i) {
    const WallTime until = i + 1 < resizes.size() ? resizes[i + 1].at : end;
    held[index_of(resizes[i].size)] += until - resizes[i].at;
  }
  return size_at(static_cast<int>(std::ranges::max_element(held) - held.begin()));
}

// A statement that had to wake the warehouse shows that the gap before it outlasted AUTO_SUSPEND.
std::optional<Duration> inferred_auto_suspend(const Queries& queries) {
  // Snowflake's default comes first and the rest by their distance from it, to settle ties.
  constexpr std::array<Duration, 9> usual{10min, 5min, 15min, 3min, 30min, 2min, 1h, 1min, 30s};
  std::array<int, usual.size()> misfits{};
  int wakes = 0;
  WallTime busy_until = queries.front().arrival;
  for (const Query& query : queries) {
    if (const Duration gap = query.arrival - busy_until; gap > 20s) {
      wakes += query.woke ? 1 : 0;
      for (std::size_t i = 0; i < usual.size(); ++i) {
        misfits[i] += (query.woke ? gap < usual[i] : gap > usual[i] + 30s) ? 1 : 0;
      }
    }
    busy_until = std::max(busy_until, query.end());
  }
  if (wakes < 3) return std::nullopt;
  return usual[std::ranges::min_element(misfits) - misfits.begin()];
}

void settle_auto_suspend(const Queries& queries, Today& today) {
  const auto inferred = today.known.auto_suspend ? std::nullopt : inferred_auto_suspend(queries);
  today.spec.auto_suspend = today.known.auto_suspend.value_or(inferred.value_or(10min));
  if (today.known.auto_suspend) return;
  today.assumptions.push_back(fmt::format(
      "Auto-suspend is taken as {}, {}; --auto-suspend or --warehouses gives the real value.",
      format_duration(today.spec.auto_suspend),
      inferred ? "which fits the resumes in the history" : "Snowflake's default"));
}

void settle_clusters(const Queries& queries, Today& today) {
  sim::WarehouseSpec& spec = today.spec;
  const int seen = std::ranges::max_element(queries, {}, &Query::cluster)->cluster;
  spec.clusters = today.known.clusters.value_or(CountRange{1, std::max(seen, 1)});
  spec.clusters->max = std::min(spec.clusters->max, cluster_cap(spec.size));
  spec.clusters->min = std::min(spec.clusters->min, spec.clusters->max);
  spec.scaling_policy = today.known.scaling_policy.value_or(ScalingPolicy::standard);
  if (!today.known.clusters && seen > 1) {
    today.assumptions.push_back(fmt::format(
        "The cluster range is taken as 1 to {}, the most seen; --clusters gives the real one.",
        seen));
  }

  // Snowflake admits more small statements than MAX_CONCURRENCY_LEVEL says. Fewer slots than the
  // history shows in use would invent a queue.
  const int peak = std::ranges::max(concurrency_at_start(queries));
  const int sharing = seen == 0 ? spec.clusters->max : 1;
  const int nominal = today.known.max_concurrency.value_or(spec.parameters.max_concurrency);
  spec.parameters.max_concurrency = std::max(nominal, (peak + sharing - 1) / sharing);
  if (spec.parameters.max_concurrency > nominal) {
    today.assumptions.push_back(
        fmt::format("A cluster is taken to run {} statements at once, as the history shows.",
                    spec.parameters.max_concurrency));
  }
}

}  // namespace

Today today_of(const QueryHistory& history, const WarehouseHistory& warehouse,
               const Account& account, const Rates& rates) {
  const Queries& queries = warehouse.queries;
  Today today{.spec = {.name = warehouse.name, .rates = rates, .parameters = {}},
              .known = account.settings_of(warehouse.name)};
  today.resizes = resizes_in(queries, today.spec.provisioning);
  today.spec.size =
      today.resizes.empty() ? queries.front().size : longest_held(today.resizes, history.to);
  if (today.known.size && today.known.size != today.spec.size) {
    today.assumptions.push_back(fmt::format("It is {} now, but is replayed as it was then, {}.",
                                            name_of(*today.known.size), name_of(today.spec.size)));
  }
  today.spec.hardware = today.known.hardware.value_or(Hardware::gen1);
  today.spec.unsupported_type = today.known.unsupported_type;
  if (!today.known.hardware) {
    today.assumptions.emplace_back(
        "It is priced as Gen1; --generation 2 or --warehouses gives the real rate.");
  }
  settle_auto_suspend(queries, today);
  settle_clusters(queries, today);
  return today;
}

WarehouseSettings listed_settings(const Settings& settings, const std::string& stored_name) {
  WarehouseSettings found;
  for (const WarehouseSettings& listed : settings.warehouses) {
    if (listed.name == stored_name) return listed;
    if (to_upper(listed.name) == stored_name) found = listed;
  }
  return found;
}

std::string describe(const sim::WarehouseSpec& spec) {
  const CountRange clusters = spec.clusters.value_or(CountRange{1, 1});
  std::string text =
      fmt::format("{}, {}, {}", name_of(spec.size),
                  spec.hardware == Hardware::gen1   ? "Gen1"
                  : spec.hardware == Hardware::gen2 ? "Gen2"
                                                    : "Snowpark-optimized",
                  spec.auto_suspend == 0s ? "no auto-suspend"
                                          : "auto-suspend " + format_duration(spec.auto_suspend));
  if (clusters.max > 1) {
    text += fmt::format(", {} to {} {} clusters", clusters.min, clusters.max,
                        name_of(spec.scaling_policy));
  }
  return text;
}

}  // namespace breakeven::analysis

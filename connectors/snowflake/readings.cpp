#include "connectors/snowflake/readings.hpp"

#include <algorithm>
#include <array>

#include "connectors/common/values.hpp"
#include "connectors/snowflake/sql.hpp"
#include "connectors/snowflake/task_schedule.hpp"
#include "core/job_name.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

template <class T>
using Spelling = std::pair<std::string_view, T>;

constexpr std::array<Spelling<WarehouseState>, 5> state_spellings{{
    {"STARTED", WarehouseState::started},
    {"SUSPENDED", WarehouseState::suspended},
    {"RESIZING", WarehouseState::resizing},
    {"RESUMING", WarehouseState::resuming},
    {"SUSPENDING", WarehouseState::suspending},
}};

template <class T, std::size_t N>
std::optional<T> spelled(const std::array<Spelling<T>, N>& spellings, std::string_view text) {
  const auto* found = std::ranges::find(spellings, text, &Spelling<T>::first);
  return found == spellings.end() ? std::nullopt : std::optional(found->second);
}

// Some SHOW columns spell NULL out.
std::string keyword_in(const Row& row, std::string_view column) {
  const std::string word = to_upper(trim(row.text(column)));
  return word == "NULL" ? "" : word;
}

void read_kind(const Row& row, WarehouseReading& reading) {
  const std::string_view type =
      row.text("is_interactive") == "Y" ? "INTERACTIVE" : row.text("type");
  const auto hardware = hardware_of(type, row.text("resource_constraint"), row.text("generation"));
  if (hardware) {
    reading.hardware = *hardware;
  } else {
    reading.unsupported_type = excerpt(hardware.error());
  }
}

std::optional<Duration> milliseconds_in(const Row& row, std::string_view column) {
  const std::optional<double> count = row.number(column);
  if (!count || *count < 0 || *count > 1e12) return std::nullopt;
  return from_seconds(*count / 1000);
}

std::optional<Credits> credits_in(const Row& row, std::string_view column) {
  const std::optional<double> credits = row.number(column);
  if (!credits || *credits < 0 || *credits > 1e12) return std::nullopt;
  return Credits(*credits);
}

// FNV-1a, since the result is stored and std::hash may differ between builds.
std::uint64_t statement_key(std::string_view parameterized_hash) {
  if (parameterized_hash.empty()) return 0;
  std::uint64_t key = 0xcbf29ce484222325;
  for (const unsigned char byte : parameterized_hash) key = (key ^ byte) * 0x100000001b3;
  return key;
}

// Despite its name, the column runs from 0 to 1. It is 0 also when nothing was scanned.
std::optional<Real> cached_share_in(const Row& row) {
  const std::optional<double> share = row.number("percentage_scanned_from_cache");
  const bool known = row.number("bytes_scanned") > 0 && share >= 0 && share <= 1;
  return known ? std::optional(Real(*share)) : std::nullopt;
}

}  // namespace

std::optional<WarehouseReading> warehouse_in(const Row& row) {
  WarehouseReading reading{.name = row.string("name")};
  // Without both, it would be taken for another warehouse, or for one that was made again.
  const std::optional<WallTime> created = row.time("created_on");
  if (reading.name.empty() || (!created && row.has("created_on"))) return std::nullopt;
  reading.created_on = created.value_or(WallTime{});
  read_kind(row, reading);
  reading.state =
      spelled(state_spellings, keyword_in(row, "state")).value_or(WarehouseState::unknown);
  reading.size = parse_size(row.text("size"));
  const std::optional<int> least = row.count("min_cluster_count");
  const std::optional<int> most = row.count("max_cluster_count");
  if (least && most && *least >= 1 && *least <= *most) reading.clusters = {*least, *most};
  reading.scaling_policy = parse_scaling_policy(row.text("scaling_policy"));
  reading.started_clusters = row.count("started_clusters");
  // `running` also counts statements that only name a suspended warehouse as their context.
  reading.running = reading.state == WarehouseState::suspended ? 0 : row.count("running");
  reading.queued = row.count("queued");
  reading.quiescing = row.number("quiescing").value_or(0) > 0;
  reading.auto_suspend = 1s * row.count("auto_suspend").value_or(0);
  reading.auto_resume = keyword_in(row, "auto_resume") == "TRUE";
  if (const auto resumed = row.time("resumed_on"); resumed > WallTime{}) {
    reading.resumed_on = resumed;
  }
  if (row.text("resource_monitor") != "null") {
    reading.resource_monitor = row.text("resource_monitor");
  }
  if (const std::string on = keyword_in(row, "enable_query_acceleration"); !on.empty()) {
    reading.query_acceleration = on == "TRUE";
  }
  return reading;
}

std::optional<HistoryRow> statement_in(const Row& row) {
  const std::optional<WallTime> start = row.time("start_time");
  const std::optional<WallTime> end = row.time("end_time");
  const std::optional<Duration> execution = milliseconds_in(row, "execution_time");
  const std::optional<Size> size = parse_size(row.text("warehouse_size"));
  if (!start || !end || *end < *start || !execution || !size) return std::nullopt;
  if (keyword_in(row, "execution_status") != "SUCCESS") return std::nullopt;
  if (row.text("query_tag") == own_query_tag) return std::nullopt;
  return HistoryRow{
      .start = *start,
      .end = *end,
      .queued = milliseconds_in(row, "queued_overload_time").value_or(Duration{}) +
                milliseconds_in(row, "queued_provisioning_time").value_or(Duration{}),
      .execution = *execution,
      .size = *size,
      .job = job_name(row.text("query_text"), row.text("query_tag"),
                      row.text("query_parameterized_hash")),
      .spilled = row.number("bytes_spilled_to_local_storage") > 0 ||
                 row.number("bytes_spilled_to_remote_storage") > 0,
      .statement = statement_key(row.text("query_parameterized_hash")),
      .from_cache = cached_share_in(row),
  };
}

std::optional<TaskRun> task_run_in(const Row& row, WallTime now) {
  if (keyword_in(row, "state") != "STARTED" || keyword_in(row, "warehouse").empty()) {
    return std::nullopt;
  }
  // Resuming a task commits it, and an interval counts from then.
  const auto due = next_task_run(row.text("schedule"), row.time("last_committed_on"), now);
  if (!due) return std::nullopt;
  const std::string warehouse = row.string("warehouse");
  return TaskRun{
      row.string("database_name") + "." + row.string("schema_name") + "." + row.string("name"),
      warehouse.starts_with('"') ? stored_name(warehouse) : warehouse, *due};
}

std::optional<MonitorReading> monitor_in(const Row& row) {
  MonitorReading reading{.name = row.string("name"),
                         .account_level = keyword_in(row, "level") == "ACCOUNT",
                         .quota = credits_in(row, "credit_quota"),
                         .used = credits_in(row, "used_credits"),
                         .frequency = keyword_in(row, "frequency"),
                         .start_time = row.time("start_time")};
  if (reading.name.empty()) return std::nullopt;
  for (const std::string_view column : {"suspend_at", "suspend_immediately_at"}) {
    const std::string_view trigger = row.text(column);
    if (const auto percent = as_count(read_number(trigger.substr(0, trigger.find('%'))))) {
      reading.suspend_percent = std::min(*percent, reading.suspend_percent.value_or(*percent));
    }
  }
  return reading;
}

std::optional<MeteredHour> metered_hour_in(const Row& row) {
  const std::optional<WallTime> start = row.time("start_time");
  const std::optional<Credits> credits = credits_in(row, "credits_used_compute");
  if (!start || !credits) return std::nullopt;
  return MeteredHour{row.string("warehouse_name"), *start, *credits};
}

}  // namespace breakeven::connectors

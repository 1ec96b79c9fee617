#include "connectors/snowflake/warehouses.hpp"

#include <array>

#include "connectors/common/retry.hpp"
#include "connectors/common/values.hpp"
#include "connectors/snowflake/history.hpp"
#include "connectors/snowflake/readings.hpp"
#include "connectors/snowflake/sql.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

// Snowflake answers alike for an object that is missing and one that the role cannot see.
bool lacks_privilege(const Failure& failure) {
  return failure.fault == Fault::denied || failure.fault == Fault::not_found;
}

Failure with_grant(const Failure& failure, const std::string& grant) {
  return lacks_privilege(failure) ? with_fix(failure, "the role needs " + grant) : failure;
}

template <class T>
using RowReader = std::function<std::optional<T>(const Row&)>;

template <class T>
Fallible<std::vector<T>> collect(SqlApi& api, const Call& call, const SqlStatement& statement,
                                 const RowReader<T>& reader) {
  std::vector<T> values;
  const RowSink sink = [&](const Row& row) {
    if (std::optional<T> value = reader(row)) values.push_back(std::move(*value));
  };
  const Outcome<Done> ran = co_await api.read(call, statement, sink);
  if (!ran) co_return ran.error();
  co_return values;
}

template <class T>
Async<Answer> show(SqlApi& api, const Call& call, std::string sql, RowReader<T> reader) {
  const SqlStatement statement{std::move(sql)};
  auto values = co_await collect(api, call, statement, reader);
  if (!values) co_return values.error();
  co_return std::move(*values);
}

Async<Answer> change_warehouse(SqlApi& api, const Call& call, std::string sql,
                               std::string_view privilege, const std::string& warehouse) {
  const SqlStatement statement{std::move(sql)};
  const Outcome<Done> ran = co_await api.write(call, statement);
  if (ran || ran.error().fault == Fault::already_running) co_return Done{};
  co_return with_grant(ran.error(), grant_sql(privilege, warehouse, api.role()));
}

}  // namespace

Async<Answer> carry_out(SqlApi& api, const Call& call, const PollWarehouses& poll) {
  // Leaving a row out would say that the warehouse is gone.
  bool complete = true;
  const RowReader<WarehouseReading> reader = [&](const Row& row) {
    std::optional<WarehouseReading> reading = warehouse_in(row);
    complete = complete && reading;
    return reading;
  };
  const SqlStatement statement{sql_of(poll)};
  auto readings = co_await collect(api, call, statement, reader);
  if (!readings) co_return readings.error();
  if (!complete) co_return unreadable("Snowflake", "a warehouse has no name or creation time");
  co_return std::move(*readings);
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadParameters& read) {
  std::map<std::string, std::optional<int>> values;
  const RowSink sink = [&](const Row& row) {
    values[to_upper(row.text("key"))] = row.count("value");
  };
  const SqlStatement statement{sql_of(read)};
  const Outcome<Done> ran = co_await api.read(call, statement, sink);
  if (!ran) {
    co_return with_grant(ran.error(), grant_sql("MONITOR", read.warehouse, api.role()));
  }
  const std::optional<int> level = values["MAX_CONCURRENCY_LEVEL"];
  const std::optional<int> running = values["STATEMENT_TIMEOUT_IN_SECONDS"];
  const std::optional<int> queued = values["STATEMENT_QUEUED_TIMEOUT_IN_SECONDS"];
  if (!level || !running || !queued) co_return unreadable("Snowflake", "a parameter is missing");
  co_return WarehouseParameters{*level, 1s * *running, 1s * *queued};
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadHistory& read) {
  if (read.wanted.empty()) co_return History{};
  const Now began = call.now();
  Failure failure;
  std::string refused;
  constexpr std::array choices{HistorySources::both, HistorySources::function,
                               HistorySources::view};
  for (const HistorySources sources : choices) {
    HistoryQuery query(read, sources, began.wall);
    const SqlStatement statement{query.sql(), read.run_on, read.timeout};
    if (statement.text == refused) continue;
    const RowSink sink = [&](const Row& row) { query.take(row); };
    const Outcome<Done> ran = co_await api.read(call, statement, sink);
    if (ran) {
      History history = std::move(query).finish();
      history.took = call.now().steady - began.steady;
      co_return history;
    }
    failure = ran.error();
    if (!lacks_privilege(failure)) break;
    refused = statement.text;
  }
  co_return with_grant(failure, grant_sql("USAGE", read.run_on, api.role()));
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadTasks& read) {
  return show<TaskRun>(api, call, sql_of(read),
                       [now = call.now().wall](const Row& row) { return task_run_in(row, now); });
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadMonitors& read) {
  return show<MonitorReading>(api, call, sql_of(read), monitor_in);
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const ReadMetering& read) {
  const RowReader<MeteredHour> reader = metered_hour_in;
  const SqlStatement statement{sql_of(read), read.run_on};
  auto hours = co_await collect(api, call, statement, reader);
  if (hours) co_return std::move(*hours);
  const std::string role = api.role();
  co_return with_grant(hours.error(), grant_database_role_sql("USAGE_VIEWER", role) + " " +
                                          grant_sql("USAGE", read.run_on, role));
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const AlterWarehouse& alter) {
  return change_warehouse(api, call, sql_of(alter), "MODIFY", alter.warehouse);
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const SuspendWarehouse& suspend) {
  return change_warehouse(api, call, sql_of(suspend), "OPERATE", suspend.warehouse);
}

Async<Answer> carry_out(SqlApi& api, const Call& call, const ResumeWarehouse& resume) {
  return change_warehouse(api, call, sql_of(resume), "OPERATE", resume.warehouse);
}

}  // namespace breakeven::connectors

#include <algorithm>

#include "connectors/mock/sql.hpp"
#include "core/text.hpp"

// Not a SQL engine: it honours the select list's names, one warehouse, a start time and a limit.

namespace breakeven::mock {
namespace {

struct Selected {
  std::string name;
  bool is_expression = false;
};

// Reads up to FROM. Each item is known by its last name, which is its alias if it has one.
std::vector<Selected> read_select_list(SqlCursor& sql) {
  std::vector<Selected> items(1);
  for (int depth = 0; !sql.at_end() && !(depth == 0 && sql.accept("FROM"));) {
    if (depth == 0 && sql.accept(",")) {
      items.emplace_back();
    } else if (sql.accept("(")) {
      ++depth;
    } else if (sql.accept(")")) {
      --depth;
    } else {
      items.back().is_expression = !items.back().name.empty();
      items.back().name = sql.take().text;
    }
  }
  return items;
}

ResultSet pick_columns(const ResultSet& table, const std::vector<Selected>& items) {
  if (items.front().name == "*") return table;
  ResultSet result{.rows = std::vector<json::array>(table.rows.size()),
                   .used_warehouse = table.used_warehouse};
  for (const Selected& item : items) {
    const auto column = std::ranges::find(table.columns, item.name, &ResultSet::Column::name);
    const bool known = column != table.columns.end();
    if (!known && !item.is_expression) {
      throw SqlError{"000904", "42000",
                     "SQL compilation error:\ninvalid identifier '" + item.name + "'"};
    }
    result.columns.push_back(known ? *column : ResultSet::Column{item.name});
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      result.rows[row].push_back(known ? table.rows[row][column - table.columns.begin()] : nullptr);
    }
  }
  return result;
}

WallTime start_of_range(const SqlCursor& sql) {
  auto time = sql.after("TO_TIMESTAMP_LTZ (");
  return time ? WallTime{Duration{time->integer()}} : WallTime{};
}

json::array history_row(const std::string& warehouse, const HistoryRow& row, std::size_t number) {
  const auto millis = [](Duration span) { return std::to_string(span.count()); };
  const std::string hash = std::to_string(std::hash<std::string>{}(row.job));
  return {timestamp_cell(row.end),
          timestamp_cell(row.start),
          warehouse + "-" + std::to_string(number),
          "select 1",
          "SELECT",
          row.job,
          row.job.empty() ? json::value() : json::value(hash),
          row.job.empty() ? json::value() : json::value(hash),
          "PIPELINE",
          "PIPELINE",
          "MOCK",
          "PUBLIC",
          "1",
          warehouse,
          name_of(row.size),
          "STANDARD",
          "1",
          "SUCCESS",
          nullptr,
          millis(row.end - row.start),
          millis(row.execution),
          millis(row.queued),
          "0",
          "0",
          "0",
          "0",
          "0",
          "0",
          "0",
          row.spilled ? "1000000000" : "0",
          "0",
          "100",
          "0",
          "0",
          "0"};
}

ResultSet query_history(Site& site, const SqlCursor& sql, bool is_view) {
  ResultSet table{{{"END_TIME", "timestamp_ltz"}, {"START_TIME", "timestamp_ltz"}}};
  for (const char* name : {"QUERY_ID", "QUERY_TEXT", "QUERY_TYPE", "QUERY_TAG", "QUERY_HASH",
                           "QUERY_PARAMETERIZED_HASH", "USER_NAME", "ROLE_NAME", "DATABASE_NAME",
                           "SCHEMA_NAME", "SESSION_ID", "WAREHOUSE_NAME", "WAREHOUSE_SIZE",
                           "WAREHOUSE_TYPE", "CLUSTER_NUMBER", "EXECUTION_STATUS", "ERROR_CODE"}) {
    table.columns.push_back({name});
  }
  for (const char* name :
       {"TOTAL_ELAPSED_TIME", "EXECUTION_TIME", "QUEUED_OVERLOAD_TIME", "QUEUED_PROVISIONING_TIME",
        "QUEUED_REPAIR_TIME", "COMPILATION_TIME", "TRANSACTION_BLOCKED_TIME",
        "LIST_EXTERNAL_FILES_TIME", "BYTES_SCANNED", "ROWS_PRODUCED"}) {
    table.columns.push_back({name, "fixed"});
  }
  // The table function lacks these.
  for (const char* name :
       {"BYTES_SPILLED_TO_LOCAL_STORAGE", "BYTES_SPILLED_TO_REMOTE_STORAGE", "QUERY_LOAD_PERCENT",
        "PERCENTAGE_SCANNED_FROM_CACHE", "PARTITIONS_SCANNED", "PARTITIONS_TOTAL"}) {
    if (is_view) table.columns.push_back({name, "fixed"});
  }

  auto named = sql.after(is_view ? "WAREHOUSE_NAME =" : "WAREHOUSE_NAME = >");
  const std::string only = !named    ? ""
                           : is_view ? named->take().text
                                     : SqlCursor(named->take().text).name();
  auto limited = sql.after(is_view ? "LIMIT" : "RESULT_LIMIT = >");
  const auto limit = static_cast<int>(std::min<std::int64_t>(
      limited ? limited->integer() : (is_view ? 1'000'000 : 100), 1'000'000));
  for (const auto& [name, warehouse] : site.world.warehouses()) {
    if ((named && name != only) || !(is_view || warehouse.spec().may_monitor)) continue;
    const std::vector<HistoryRow> rows = warehouse.history(start_of_range(sql), limit);
    for (std::size_t number = rows.size(); number > 0; --number) {
      table.rows.push_back(history_row(name, rows[number - 1], number));
    }
  }
  return table;
}

ResultSet metering_history(const Site& site, const SqlCursor& sql) {
  ResultSet table{
      {{"WAREHOUSE_NAME"}, {"START_TIME", "timestamp_ltz"}, {"CREDITS_USED_COMPUTE", "fixed"}}};
  for (const MeteredHour& hour : site.world.metering(start_of_range(sql))) {
    table.rows.push_back(
        {hour.warehouse, timestamp_cell(hour.start), format_fixed(hour.credits.value(), 9)});
  }
  return table;
}

ResultSet read_source(Site& site, SqlCursor& sql, const std::string& warehouse) {
  const bool is_view = sql.accept("SNOWFLAKE . ACCOUNT_USAGE .");
  if (!is_view) sql.expect("TABLE ( SNOWFLAKE . INFORMATION_SCHEMA .");
  if (is_view && !site.options.account_usage) {
    throw missing_object("Schema", "SNOWFLAKE.ACCOUNT_USAGE");
  }
  const std::string source = sql.name();
  const bool is_metering = is_view && source == "WAREHOUSE_METERING_HISTORY";
  if (!is_metering && !source.starts_with("QUERY_HISTORY")) throw missing_object("Object", source);
  if (!site.world.warehouses().contains(warehouse)) {
    throw SqlError{"391920", "57P03",
                   "Unable to run the command. You must specify the warehouse to use."};
  }
  if (const auto ran = site.world.run_query_on(warehouse); !ran) throw sql_error_of(ran.error());
  ResultSet table = is_metering ? metering_history(site, sql) : query_history(site, sql, is_view);
  table.used_warehouse = true;
  return table;
}

}  // namespace

ResultSet run_select(Site& site, SqlCursor sql, const std::string& warehouse) {
  const std::vector<Selected> items = read_select_list(sql);
  if (!sql.at_end()) return pick_columns(read_source(site, sql, warehouse), items);
  const Credentials& session = site.options.credentials;
  return pick_columns({{{"USER_NAME"}, {"ROLE_NAME"}, {"WAREHOUSE_NAME"}},
                       {json::array{session.user, session.role,
                                    warehouse.empty() ? json::value() : json::value(warehouse)}}},
                      items);
}

}  // namespace breakeven::mock

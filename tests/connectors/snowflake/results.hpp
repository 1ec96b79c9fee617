#pragma once

#include "tests/connectors/script.hpp"

namespace breakeven::test {

using Cells = std::map<std::string, boost::json::value>;

// The columns are the first row's.
inline boost::json::object result_set(const std::vector<Cells>& rows) {
  boost::json::array columns;
  boost::json::array data;
  for (const auto& [name, cell] : rows.front()) {
    columns.push_back(boost::json::object{{"name", name}, {"type", "text"}});
  }
  for (const Cells& row : rows) {
    boost::json::array cells;
    for (const auto& [name, cell] : row) cells.push_back(cell);
    data.push_back(cells);
  }
  return {{"code", "090001"},
          {"statementHandle", "h1"},
          {"resultSetMetaData", {{"numRows", rows.size()}, {"rowType", columns}}},
          {"data", data}};
}

inline ServerResponse rows_reply(const std::vector<Cells>& rows) {
  return json_reply(result_set(rows));
}

inline ServerResponse executed() { return rows_reply({Cells{{"status", "Statement executed"}}}); }

inline ServerResponse sql_error(const char* code, int status = 422) {
  return json_reply({{"code", code}, {"message", "SQL error:\nsomething"}}, status);
}

inline Cells warehouse_row(Cells changes = {}) {
  changes.merge(Cells{{"name", "ETL"},
                      {"state", "STARTED"},
                      {"type", "STANDARD"},
                      {"size", "2X-Large"},
                      {"running", "3"},
                      {"queued", "1"},
                      {"auto_suspend", "600"},
                      {"auto_resume", "true"},
                      {"quiescing", "0"},
                      {"created_on", "1782900000.250000000"},
                      {"resumed_on", "1782900060.000000000 1560"},
                      {"resource_monitor", "null"}});
  return changes;
}

}  // namespace breakeven::test

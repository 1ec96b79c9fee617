#include "connectors/snowflake/query.hpp"

#include "connectors/snowflake/sql_api.hpp"

namespace breakeven::connectors {

Outcome<Done> query_snowflake(const SnowflakeAccount& account, const SqlStatement& statement,
                              Duration limit, const RowSink& sink) {
  SqlApi api(account);
  Outcome<Done> outcome = out_of_time();
  run_blocking(limit,
               [&](const Call& call) { return into(outcome, api.read(call, statement, sink)); });
  return outcome;
}

}  // namespace breakeven::connectors

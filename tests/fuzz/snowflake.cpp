#include "connectors/snowflake/readings.hpp"
#include "connectors/snowflake/result.hpp"
#include "tests/fuzz/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace breakeven;
  using namespace breakeven::connectors;
  using fuzz::require;
  const std::string body(data, size);
  const RowSink sink = [](const Row& row) {
    if (const auto seen = warehouse_in(row)) {
      require(seen->running.value_or(0) >= 0 && seen->queued.value_or(0) >= 0);
      require(!seen->clusters || seen->clusters->min <= seen->clusters->max);
    }
    if (const auto ran = statement_in(row)) require(ran->start <= ran->end && ran->execution >= 0s);
    if (const auto run = task_run_in(row, WallTime(1h))) require(run->due > WallTime(1h));
    if (const auto monitor = monitor_in(row))
      require(monitor->used.value_or(Credits()).micros() >= 0);
    if (const auto hour = metered_hour_in(row)) require(hour->credits.micros() >= 0);
  };
  ResultReader result;
  if (result.read(body, sink) && !result.complete()) std::ignore = result.read(body, sink);
  std::ignore = pending_handle(body);
  require(snowflake_failure({422, body}).message.find('\n') == std::string::npos);
  return 0;
}

#include "connectors/common/values.hpp"

#include "connectors/json/read.hpp"
#include "connectors/json/write.hpp"
#include "connectors/snowflake/sql.hpp"
#include "connectors/snowflake/task_schedule.hpp"
#include "core/job_name.hpp"
#include "core/request.hpp"
#include "tests/fuzz/fuzz.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace breakeven;
  using fuzz::require;
  const std::string_view text(data, size);
  if (const auto span = parse_duration(text))
    require(parse_duration(format_duration(*span)) == span);
  if (const auto parsed = parse_size(text)) require(parse_size(name_of(*parsed)) == parsed);
  if (const auto time = connectors::read_iso_time(text)) {
    require(connectors::read_iso_time(format_time(*time)) == time);
  }
  const WallTime now(1'782'900'000s);
  if (const auto due = connectors::next_task_run(text, now - 1h, now)) require(*due > now);
  require(job_name(text, text, text).size() <= longest_name);
  require(connectors::stored_name(quote_name(text)) == text);
  require(static_cast<bool>(connectors::parse_reply("", to_json(boost::json::string(text)))));
  return 0;
}

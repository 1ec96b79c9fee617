#include "connectors/snowflake/result.hpp"

#include <fmt/core.h>

#include <array>

#include "connectors/common/retry.hpp"
#include "connectors/common/values.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

struct KnownError {
  std::string_view code;
  Fault fault;
  std::string_view fix;
};

constexpr std::string_view role_fix = "check `role`, and that it is granted to the user";
constexpr std::string_view network_fix = "let this host through the user's network policy";
constexpr std::array<KnownError, 14> known_errors{{
    {"000604", Fault::unknown_outcome},  // Cancelled, perhaps too late.
    {"090063", Fault::already_running},
    {"090064", Fault::already_suspended},
    {"090073", Fault::blocked_by_monitor},
    {"000629", Fault::blocked_by_monitor},
    {"002003", Fault::not_found},
    {"002043", Fault::not_found},
    {"003001", Fault::denied},
    // A warehouse that the role cannot use is silently left unset.
    {"391920", Fault::denied},
    {"000606", Fault::denied},
    {"390186", Fault::denied, role_fix},
    {"390189", Fault::denied, role_fix},
    {"390422", Fault::denied, network_fix},
    {"390432", Fault::denied, network_fix},
}};

Columns columns_in(Json row_type) {
  Columns columns;
  for (const Json column : row_type.items()) {
    columns.positions.emplace(to_lower(column["name"].text()), columns.names.size());
    columns.names.push_back(to_lower(column["name"].text()));
    columns.types.push_back(to_lower(column["type"].text()));
  }
  return columns;
}

Cell cell_of(Json value) { return value.exists() ? Cell(value.text()) : std::nullopt; }

}  // namespace

Outcome<Done> ResultReader::read(std::string_view body, const RowSink& sink) {
  const auto document = parse_reply("Snowflake", body);
  if (!document) return document.error();
  const Json reply = *document;
  if (partitions_read_++ == 0) {
    if (reply["code"].text() == "391908") return unreadable("Snowflake", "it was cut short");
    const Json head = reply["resultSetMetaData"];
    columns_ = columns_in(head["rowType"]);
    handle_ = reply["statementHandle"].string();
    partitions_ = head["partitionInfo"].items().size();
    rows_ = head["numRows"].number();
  }
  if (columns_.names.empty() || !reply["data"].is_array()) {
    return unreadable("Snowflake", "it holds no result");
  }
  std::vector<Cell> cells(columns_.names.size());
  for (const Json row : reply["data"].items()) {
    if (row.items().size() != cells.size()) {
      return unreadable("Snowflake", "a row does not match the columns");
    }
    std::ranges::transform(row.items(), cells.begin(), cell_of);
    sink(Row{columns_, cells});
    ++rows_read_;
  }
  if (complete() && rows_ && rows_read_ < *rows_) {
    return unreadable("Snowflake", "rows are missing");
  }
  return Done{};
}

Outcome<std::string> pending_handle(std::string_view body) {
  const auto reply = parse_reply("Snowflake", body);
  if (!reply) return reply.error();
  std::string handle = Json(*reply)["statementHandle"].string();
  if (handle.empty()) return unreadable("Snowflake", "it has no statement handle");
  return handle;
}

bool is_unknown_role(const http::ClientReply& reply) {
  if (reply.status != 400) return false;
  const auto document = parse_reply("Snowflake", reply.body);
  return document && Json(*document)["code"].text() == "390189";
}

Failure snowflake_failure(const http::ClientReply& reply) {
  const auto document = parse_reply("Snowflake", reply.body);
  const Json body = document ? Json(*document) : Json();
  const std::string_view code = body["code"].text();
  Failure failure = failure_of("Snowflake", reply);
  if (code.empty()) {
    if (reply.status != 404) return failure;
    return {Fault::rejected, failure.message + "; check `account`, or `url` if it is set"};
  }
  failure.message = "Snowflake error " + excerpt(code);
  if (reply.status != 401) failure.message += ": " + excerpt(body["message"].text());
  const auto* known = std::ranges::find(known_errors, code, &KnownError::code);
  if (known == known_errors.end()) return failure;
  failure.fault = known->fault;
  return known->fix.empty() ? failure : with_fix(failure, known->fix);
}

}  // namespace breakeven::connectors

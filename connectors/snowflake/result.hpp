#pragma once

#include <string>

#include "connectors/http/client.hpp"
#include "connectors/snowflake/row.hpp"

// The SQL API's replies.

namespace breakeven::connectors {

// Hands a result's rows to a sink, one partition at a time.
class ResultReader {
 public:
  // The first partition also describes the result.
  Outcome<Done> read(std::string_view body, const RowSink& sink);

  [[nodiscard]] bool complete() const { return partitions_read_ >= partitions_; }
  [[nodiscard]] std::size_t next_partition() const { return partitions_read_; }
  [[nodiscard]] const std::string& handle() const { return handle_; }

 private:
  Columns columns_;
  std::string handle_;
  std::size_t partitions_ = 1;
  std::size_t partitions_read_ = 0;
  std::optional<double> rows_;
  double rows_read_ = 0;
};

// The handle of a statement that is still running.
Outcome<std::string> pending_handle(std::string_view body);

bool is_unknown_role(const http::ClientReply& reply);
Failure snowflake_failure(const http::ClientReply& reply);

}  // namespace breakeven::connectors

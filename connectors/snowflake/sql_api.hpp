#pragma once

#include <optional>

#include "connectors/common/call.hpp"
#include "connectors/snowflake/query.hpp"
#include "connectors/snowflake/sign_in.hpp"

namespace breakeven::connectors {

// Snowflake's SQL API: submits a statement once, waits for it, and fetches its partitions.
class SqlApi {
 public:
  explicit SqlApi(SnowflakeAccount account) : account_(std::move(account)) {}

  [[nodiscard]] const SnowflakeAccount& account() const { return account_; }

  Fallible<Done> run(const Call& call, const SqlStatement& statement, const RowSink& sink,
                     Effect effect = Effect::read);

 private:
  Fallible<http::ClientReply> submit(const Call& call, const SqlStatement& statement,
                                     Effect effect);
  Fallible<http::ClientReply> await_result(const Call& call, const std::string& handle);
  Fallible<http::ClientReply> get(const Call& call, const std::string& path);
  Fallible<http::ClientReply> send(const Call& call, http::ClientRequest request, Effect effect);
  [[nodiscard]] std::string url_of(std::string_view path) const;
  Outcome<SnowflakeToken> token();

  SnowflakeAccount account_;
  std::optional<SnowflakeToken> token_;
  WallTime token_made_;
};

}  // namespace breakeven::connectors

#pragma once

#include <string>

#include "analysis/import/history_reader.hpp"
#include "analysis/import/show_exports.hpp"
#include "core/accounts.hpp"

namespace breakeven::cli {

// Runs the exports on Snowflake and reads their results as the files would be read.
struct AccountSource {
  SnowflakeAccount snowflake;
  std::string run_on;  // The stored name, else as in SQL. Empty: the user's default.

  // Also fills what `account` lacks. Throws CommandError.
  analysis::QueryHistory read(int days, const analysis::ImportOptions& options,
                              analysis::Account& account) const;
};

}  // namespace breakeven::cli

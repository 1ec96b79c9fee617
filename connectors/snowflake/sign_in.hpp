#pragma once

#include <string>

#include "core/accounts.hpp"
#include "core/outcome.hpp"

namespace breakeven::connectors {

std::string snowflake_url(const SnowflakeAccount& account);

// The account as a JWT names it, with no region or cloud.
std::string account_claim(std::string_view account);

struct SnowflakeToken {
  Secret bearer;
  std::string_view type;
  std::string hint;  // What to look at if Snowflake refuses it.
};

// Reads the key or the token afresh.
Outcome<SnowflakeToken> make_token(const SnowflakeAccount& account, WallTime now);

}  // namespace breakeven::connectors

#pragma once

#include <optional>
#include <string>

#include "core/accounts.hpp"

// `account` gives the host, unless there is a `url`, and with a key pair the name that is signed.
// Each message follows the word "account", and names the right form.

namespace breakeven::config {

// Why it is no identifier at all: an address, say.
std::optional<std::string> account_syntax_problem(const std::string& account);

// That, or why it would sign wrongly or reach the wrong host.
std::optional<std::string> account_problem(const SnowflakeAccount& snowflake, bool signs);

// For a form that is right for a few old accounts, and a mistake for all others.
std::optional<std::string> account_doubt(const SnowflakeAccount& snowflake);

}  // namespace breakeven::config

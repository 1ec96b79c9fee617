#include <fmt/format.h>

#include "config/account_name.hpp"
#include "config/connection.hpp"
#include "config/secrets.hpp"
#include "config/sections.hpp"
#include "config/urls.hpp"

namespace breakeven::config {
namespace {

// Keys in this file replace what a named connection gave. Returns whether it uses a key pair.
bool read_sign_in(Table& table, SnowflakeAccount& account, bool connection_known) {
  using Type = SnowflakeAccount::TokenType;
  const SecretKeys key(table, "private_key");
  const SecretKeys token(table, "token");
  const SecretKeys passphrase(table, "passphrase");
  if (!key.key().empty() && !token.key().empty()) {
    table.problem(token.key(), key.key() + " is given too; keep one of them");
  }
  if (!key.key().empty() || !token.key().empty()) {
    account.private_key = key.source();
    account.token = token.source();
  } else if (connection_known && account.private_key.empty() && account.token.empty()) {
    table.require("private_key_file", R"("key.p8", or token_file for an access token)");
  }
  if (!passphrase.key().empty()) account.passphrase = passphrase.source();
  table.forbid("password",
               "Snowflake's SQL API takes no password; use private_key_file or "
               "token_file");

  assign(account.token_type,
         table.choice<Type>("token_type", {{"programmatic", Type::programmatic},
                                           {"oauth", Type::oauth},
                                           {"workload_identity", Type::workload_identity}}));
  assign(account.identity_provider,
         table.choice<const char*>(
             "identity_provider",
             {{"oidc", "OIDC"}, {"aws", "AWS"}, {"azure", "AZURE"}, {"gcp", "GCP"}}));
  if (connection_known && account.user.empty() && !account.private_key.empty()) {
    table.require("user", R"("BREAKEVEN", the login name that has the key)");
  }
  return !key.key().empty() || !account.private_key.empty();
}

}  // namespace

SnowflakeAccount read_snowflake(Table& table) {
  SnowflakeAccount account;
  const auto connection = table.text("connection");
  bool connection_known = !table.has("connection");
  if (connection_known) {
    table.require("account", R"("acme-prod", or connection = "NAME")");
  } else if (connection && table.source().secrets == Secrets::read) {
    auto official = read_official_connection(*connection);
    connection_known = static_cast<bool>(official);
    if (official) {
      account = std::move(*official);
    } else {
      table.problem("connection", official.error().message);
    }
  }

  assign(account.account, table.text("account"));
  assign(account.user, table.text("user"));
  assign(account.role, table.text("role"));
  assign(account.url, read_url(table, "url", PlainHttp::on_loopback));
  account.ca_file = read_file_path(table, "ca");
  const bool signs = read_sign_in(table, account, connection_known);
  if (const auto problem = account_problem(account, signs); problem && !account.account.empty()) {
    if (table.has("account")) {
      table.problem("account", *problem);
    } else {
      table.problem("connection", "its account " + *problem);
    }
  }
  return account;
}

MatillionAccount read_matillion(Table& table) {
  MatillionAccount account;
  table.require("url", R"("https://eu1.api.matillion.com/dpc", in your account's region)");
  assign(account.url, read_url(table, "url", PlainHttp::on_loopback));
  assign(account.token_url, read_url(table, "token_url", PlainHttp::on_loopback));
  account.client_id = table.required_text("client_id", "ID");
  const SecretKeys secret(table, "client_secret");
  secret.require("matillion.secret");
  account.client_secret = secret.source();
  return account;
}

MatillionEtlAccount read_matillion_etl(Table& table) {
  MatillionEtlAccount account;
  table.require("url", R"("https://matillion.example.com")");
  assign(account.url, read_url(table, "url", PlainHttp::on_loopback));
  constexpr std::string_view api_path = "/rest/v1";
  if (account.url.ends_with(api_path)) account.url.resize(account.url.size() - api_path.size());
  account.user = table.required_text("user", "api-user");
  const SecretKeys password(table, "password");
  password.require("matillion.password");
  account.password = password.source();
  account.ca_file = read_file_path(table, "ca");
  assign(account.projects, table.texts("projects"));
  for (const std::string& project : account.projects) {
    if (project.find('/') != std::string::npos) continue;
    table.problem("projects", fmt::format(R"({:?} has no group; write "GROUP/PROJECT")", project));
  }
  return account;
}

}  // namespace breakeven::config

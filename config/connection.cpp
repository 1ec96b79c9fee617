#include "config/connection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/account_name.hpp"
#include "config/files.hpp"
#include "config/nearest.hpp"
#include "config/table.hpp"
#include "config/urls.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace config {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

std::string expand_path(const std::string& path) {
  if (path.empty()) return path;
  return fs::absolute(path.starts_with("~/") ? environment("HOME") + path.substr(1) : path);
}

fs::path official_directory() {
  const std::string home = environment("SNOWFLAKE_HOME");
  fs::path preferred = expand_path(home.empty() ? "~/.snowflake" : home);
  if (is_present(preferred)) return preferred;
  const std::string xdg = environment("XDG_CONFIG_HOME");
  return fs::path(expand_path(xdg.empty() ? "~/.config" : xdg)) / "snowflake";
}

Outcome<toml::table, ConfigError> read_official_file(const fs::path& file) {
  if (!is_present(file)) return toml::table{};
  const auto text = read_file(file);
  if (!text) {
    return ConfigError{fmt::format("{}: cannot be read ({}); check its permissions", file.string(),
                                   text.error().message)};
  }
  try {
    return toml::parse(*text);
  } catch (const toml::parse_error& error) {
    // The parser's own message quotes the file, which holds passwords.
    return ConfigError{fmt::format("{}:{}: is not valid TOML; check the quotes on that line",
                                   file.string(), error.source().begin.line)};
  }
}

// Looks a key up as the Snowflake CLI does.
struct Lookup {
  std::string connection;
  toml::table table;

  std::string operator()(std::initializer_list<std::string> aliases) const {
    std::vector<std::string> found;
    for (const std::string& key : aliases) {
      found.push_back(environment(to_upper("SNOWFLAKE_CONNECTIONS_" + connection + "_" + key)));
    }
    for (const std::string& key : aliases) {
      const auto number = table[key].value_exact<std::int64_t>();
      found.push_back(number ? std::to_string(*number) : table[key].value_or(std::string{}));
    }
    for (const std::string& key : aliases)
      found.push_back(environment(to_upper("SNOWFLAKE_" + key)));
    const auto first = std::ranges::find_if_not(found, &std::string::empty);
    return first == found.end() ? "" : *first;
  }
};

void look_up_credentials(const Lookup& value, SnowflakeAccount& account) {
  using Type = SnowflakeAccount::TokenType;
  const std::string method = to_upper(value({"authenticator"}));
  const bool by_token =
      method == "OAUTH" || method == "PROGRAMMATIC_ACCESS_TOKEN" || method == "WORKLOAD_IDENTITY";
  if (!by_token) {
    account.private_key = {expand_path(value({"private_key_file", "private_key_path"})),
                           Secret(value({"private_key_raw"}))};
    const std::string passphrase = environment("PRIVATE_KEY_PASSPHRASE");
    account.passphrase.value =
        Secret(passphrase.empty() ? value({"private_key_file_pwd", "private_key_passphrase"})
                                  : passphrase);
    if (!account.private_key.empty() || !method.empty()) return;
  }
  account.token = {expand_path(value({"token_file_path"})), Secret(value({"token"}))};
  if (method == "OAUTH") account.token_type = Type::oauth;
  if (method == "WORKLOAD_IDENTITY") account.token_type = Type::workload_identity;
  const std::string provider = to_upper(value({"workload_identity_provider"}));
  if (!provider.empty()) account.identity_provider = provider;
}

SnowflakeAccount look_up_account(const Lookup& value) {
  SnowflakeAccount account{
      .account = value({"account"}), .user = value({"user"}), .role = value({"role"})};
  const std::string region = value({"region"});
  // The oldest region's hosts have no region part.
  if (!region.empty() && region != "us-west-2" && account.account.find('.') == std::string::npos) {
    account.account += "." + region;
  }
  if (const std::string host = value({"host"}); !host.empty()) {
    const std::string protocol = value({"protocol"});
    const std::string port = value({"port"});
    account.url =
        (protocol.empty() ? "https" : protocol) + "://" + host + (port.empty() ? "" : ":" + port);
  }
  look_up_credentials(value, account);
  return account;
}

ConfigError no_such_connection(const std::string& name, const fs::path& file,
                               const toml::table* connections) {
  std::vector<std::string> names;
  if (connections != nullptr) {
    for (const auto& [key, node] : *connections) {
      if (node.is_table()) names.emplace_back(key.str());
    }
  }
  const std::string fix = names.empty() ? "add it with `snow connection add`, or set SNOWFLAKE_HOME"
                                        : "the nearest is " + nearest(name, names);
  return {fmt::format("{} has no connection {:?} with an account; {}", file.string(), name, fix)};
}

}  // namespace

std::string default_connection_name() {
  std::string name = environment("SNOWFLAKE_DEFAULT_CONNECTION_NAME");
  if (!name.empty()) return name;
  const auto general = read_official_file(official_directory() / "config.toml");
  return general ? (*general)["default_connection_name"].value_or("default") : "default";
}

Outcome<SnowflakeAccount, ConfigError> read_official_connection(const std::string& name) {
  const fs::path directory = official_directory();
  const bool apart = is_present(directory / "connections.toml");
  const auto general = read_official_file(directory / "config.toml");
  if (!general) return general.error();
  const auto listed = read_official_file(directory / "connections.toml");
  if (!listed) return listed.error();

  Lookup value{name.empty() ? default_connection_name() : name};
  const toml::table* connections = apart ? &*listed : (*general)["connections"].as_table();
  const toml::table* own =
      connections == nullptr ? nullptr : (*connections)[value.connection].as_table();
  if (own != nullptr) value.table = *own;

  SnowflakeAccount account = look_up_account(value);
  // A mistyped name must not fall through to whichever account the generic variables name.
  const bool is_defined =
      own != nullptr || name.empty() ||
      !environment(to_upper("SNOWFLAKE_CONNECTIONS_" + name + "_ACCOUNT")).empty();
  if (!is_defined || account.account.empty()) {
    return no_such_connection(
        value.connection, directory / (apart ? "connections.toml" : "config.toml"), connections);
  }
  if (const auto problem = account_syntax_problem(account.account)) {
    return ConfigError{
        fmt::format("the account of connection {:?} {}", value.connection, *problem)};
  }
  if (const auto problem = url_problem(account.url, PlainHttp::on_loopback);
      problem && !account.url.empty()) {
    return ConfigError{fmt::format("the host of connection {:?} {}", value.connection, *problem)};
  }
  return account;
}

}  // namespace config

Outcome<SnowflakeAccount, ConfigError> load_snowflake_connection(const std::string& name) {
  auto account = config::read_official_connection(name);
  if (!account) return account;
  if (const auto problem = config::account_problem(*account, !account->private_key.empty())) {
    return ConfigError{"the connection's account " + *problem};
  }
  if (account->private_key.empty() && account->token.empty()) {
    return ConfigError{
        "the connection has no key or token, and Snowflake's SQL API takes no password; give it "
        "private_key_file, or token_file_path and authenticator = \"PROGRAMMATIC_ACCESS_TOKEN\""};
  }
  return account;
}

}  // namespace breakeven

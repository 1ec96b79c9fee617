#include "cli/starter_config.hpp"

#include <fmt/core.h>

#include <set>

#include "connectors/json/write.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace {

// TOML reads a JSON string.
std::string toml_string(std::string_view text) { return to_json(boost::json::string(text)); }

std::string toml_key(std::string_view name) {
  const bool bare = to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") ==
                    std::string::npos;
  return bare ? std::string(name) : toml_string(name);
}

std::string toml_line(std::string_view key, std::string_view text) {
  return text.empty() ? "" : fmt::format("{} = {}\n", key, toml_string(text));
}

// The service cannot read the credentials folder; systemd hands it each file there by name.
std::string secret_line(std::string_view stem, const std::filesystem::path& file,
                        const std::filesystem::path& folder) {
  if (file.empty()) return {};
  const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
  if (path.parent_path() ==
      (std::filesystem::absolute(folder) / "credentials").lexically_normal()) {
    return toml_line(fmt::format("{}_credential", stem), path.filename().string());
  }
  return toml_line(fmt::format("{}_file", stem), path.string());
}

std::string warehouse_table(const WarehouseReading& seen) {
  if (!seen.unsupported_type.empty() || !seen.size) {
    return fmt::format(
        "\n# {} is left out: it is {}.\n", toml_string(seen.name),
        seen.unsupported_type.empty() ? "of an unknown size" : seen.unsupported_type);
  }
  std::string text = fmt::format("\n[warehouse.{}]\n", toml_key(seen.name));
  if (!seen.auto_resume) {
    text += "# AUTO_RESUME is off, so it is never suspended.\n";
  } else if (seen.auto_suspend == 0s) {
    text += "# It has no AUTO_SUSPEND, so it stays up unless you add: idle = true\n";
  }
  const Size size = *seen.size;
  Size most = std::max(size, sizes_of(seen.hardware).clamp(size_at(index_of(size) + 2)));
  const CountRange clusters = seen.clusters.value_or(CountRange{1, 1});
  while (most > size && cluster_cap(most) < clusters.max) most = size_at(index_of(most) - 1);
  text += toml_line("size", name_of(size)) + toml_line("min_size", name_of(size)) +
          toml_line("max_size", name_of(most));
  if (clusters.max > 1) {
    text += fmt::format("min_clusters = {}\nmax_clusters = {}\n", clusters.min, clusters.max);
  }
  return text;
}

std::string runner_table(const std::string& name, const connectors::FoundRunner& runner) {
  return fmt::format(
      "\n[runner.{}]\nmin = {}\nmax = {}\necs = {{ cluster = {}, service = {}, region = {} }}\n"
      "# Each instance must accept TCP on this port from this host.\n"
      "load = {{ source = \"actuator\", port = {} }}\n",
      toml_key(name), runner.count > 0 ? runner.count : RunnerSettings{}.count.min,
      std::clamp(2 * runner.count, 10, 5'000), toml_string(runner.place.cluster),
      toml_string(runner.place.service), toml_string(runner.place.region), runner.port);
}

}  // namespace

std::string snowflake_table(const SnowflakeAccount& account, const std::string& connection,
                            const std::filesystem::path& folder) {
  const auto is_inline = [](const SecretSource& s) { return s.file.empty() && !s.value.empty(); };
  if (is_inline(account.private_key) || is_inline(account.passphrase) || is_inline(account.token)) {
    return "[snowflake]\n# The daemon's user needs this connection too, in its SNOWFLAKE_HOME.\n" +
           toml_line("connection", connection);
  }
  using Type = SnowflakeAccount::TokenType;
  std::string text = "[snowflake]\n" + toml_line("account", account.account) +
                     toml_line("user", account.user) + toml_line("role", account.role) +
                     toml_line("url", account.url) +
                     secret_line("private_key", account.private_key.file, folder) +
                     secret_line("passphrase", account.passphrase.file, folder) +
                     secret_line("token", account.token.file, folder);
  if (account.token_type == Type::oauth) text += toml_line("token_type", "oauth");
  if (account.token_type == Type::workload_identity) {
    text += toml_line("token_type", "workload_identity") +
            toml_line("identity_provider", to_lower(account.identity_provider));
  }
  return text;
}

std::string starter_config(const std::string& snowflake_table,
                           const std::vector<WarehouseReading>& warehouses,
                           const std::vector<connectors::FoundRunner>& runners) {
  std::string text = R"([daemon]
# A dry run prints what it would change, and changes nothing. Set this to false once you agree.
# It does read query history, which can cost credits.
dry_run = true

)" + snowflake_table +
                     R"(
# The promise: over any week, each warehouse costs no more than under its own settings, and its
# work is on average no slower than by 10% or one second, whichever is more; five seconds for a job.
#
# Remove the table of any warehouse that the daemon should leave alone. In a table:
#   size                  where it rests; min_size and max_size are the limits round it
#   max_slowdown = "5%"   allows less slowdown, or more
#   max_queue = "5s"      adds capacity before statements queue longer
#   min_idle = "5m"       never suspends it sooner
)";
  std::set<std::string> taken;
  for (const WarehouseReading& warehouse : warehouses) {
    text += warehouse_table(warehouse);
    taken.insert(to_upper(warehouse.name));
  }
  for (const connectors::FoundRunner& runner : runners) {
    std::string name = runner.place.service;
    while (!taken.insert(to_upper(name)).second) name.insert(0, runner.place.cluster + "-");
    text += runner_table(name, runner);
  }
  return text;
}

}  // namespace breakeven

#include "cli/commands/run.hpp"

#include "cli/commands/table.hpp"
#include "connectors/backend.hpp"
#include "daemon/loop/daemon.hpp"
#include "daemon/monitoring/log.hpp"

namespace breakeven::cli {
namespace {

int run_daemon(const Arguments& arguments) {
  const auto load = [&arguments] {
    Config config = load_config_to_run(arguments.config_file());
    config.settings.dry_run |= arguments.has("--dry-run");
    return config;
  };
  Config config = load();
  logging::start(config.daemon.log_format == LogFormat::json,
                 static_cast<logging::Level>(config.daemon.log_level));
  Daemon(std::move(config), {.reload = load, .announce = true}).run();
  return exit_ok;
}

}  // namespace

Config load_config_to_run(const std::string& file) {
  auto config = load_config(file);
  if (!config) throw UsageError(config.error().message);
  if (const auto problem = credentials_problem(config->accounts)) {
    throw UsageError(file + ": " + *problem);
  }
  return std::move(*config);
}

Subcommand run_command() {
  return {
      .name = "run",
      .summary = "Run the daemon",
      .details =
          "It logs to stderr. SIGHUP reloads the config, the tokens and the certificate; a bad "
          "file keeps the old ones. SIGTERM hands leadership over and leaves every target as it "
          "is.\n\nA dry run prints each statement or API call that it would send, after its "
          "reason, on stdout. It has a store of its own, so it can run beside the live daemon.",
      .options = {config_option, {"--dry-run", "", "Print each write instead of sending it"}},
      .examples = {"breakeven run -c breakeven.toml --dry-run"},
      .run = run_daemon};
}

}  // namespace breakeven::cli

#include <future>
#include <iostream>

#include "cli/client/api.hpp"
#include "cli/client/reply.hpp"
#include "cli/commands/run.hpp"
#include "cli/commands/table.hpp"
#include "cli/scratch_folder.hpp"
#include "cli/terminal.hpp"
#include "connectors/json/write.hpp"
#include "daemon/loop/daemon.hpp"
#include "daemon/loop/local_files.hpp"
#include "daemon/monitoring/log.hpp"
#include "daemon/random_text.hpp"

namespace breakeven::cli {
namespace {

client::ApiRequest restore_call() {
  return {.method = "POST", .path = "/v1/restore", .timeout = 45s};
}

// The daemon's own token comes first, so that the journal does not name someone who did nothing.
Secret operator_secret(const Config& config) try {
  return local_token(config.daemon.state_directory).secrets.front();
} catch (const std::runtime_error&) {
  for (const Token& token : config.tokens) {
    if (token.role == Role::operator_ && token.targets.empty()) return token.secrets.front();
  }
  throw;
}

client::ApiResult restore_through_daemon(const Config& config) {
  const std::string url = config.daemon.listen_port == 0
                              ? announced_url(config.daemon)
                              : local_url(config.daemon, config.daemon.listen_port);
  return client::try_call({{url}, operator_secret(config), config.daemon.tls_cert_file},
                          restore_call());
}

// Runs a daemon for this one request. On a shared store, it stands by and asks the leader.
// Throws store::Error if the store cannot be used.
client::ApiResult restore_with_own_daemon(Config config) {
  const Secret secret(random_hex(32));
  config.tokens = {{.name = "restore", .role = Role::operator_, .secrets = {secret}}};
  config.daemon.listen_host = "127.0.0.1";
  config.daemon.listen_port = 0;
  config.daemon.tls_cert_file.clear();

  std::optional<Daemon> daemon;
  std::future<client::ApiResult> result;
  const auto ask = [&] {
    auto answer = client::try_call({{daemon->url()}, secret}, restore_call());
    daemon->stop();
    return answer;
  };
  const auto on_started = [&](const HostStatus& host_status) {
    if (host_status.state == HostStatus::State::failing)
      throw store::Error(host_status.store_error);
    result = std::async(std::launch::async, ask);
  };
  daemon.emplace(std::move(config), DaemonOptions{.on_started = on_started});
  daemon->run();
  if (!result.valid()) throw CommandError("Interrupted before anything was restored.");
  return result.get();
}

client::ApiResult restore_from(Config config) {
  const store::Location location = store_location(config);
  try {
    std::error_code unreadable;
    if (location.is_shared() || std::filesystem::exists(location.file, unreadable) || unreadable) {
      return restore_with_own_daemon(config);
    }
  } catch (const store::Error& error) {
    if (error.kind == store::Error::Kind::foreign) throw;
    if (error.kind != store::Error::Kind::failing) {
      // A 503 comes from a daemon whose store fails, which changes nothing meanwhile.
      auto answer = restore_through_daemon(config);
      const int status = answer ? 200 : answer.error().status;
      const bool absent = status == 0 && error.kind == store::Error::Kind::forbidden;
      if (!absent && status != 503) return answer;
    }
    logging::warning(std::string("restoring from the config alone, since ") + error.what());
  }
  const ScratchFolder scratch;
  config.daemon.store_url.clear();
  config.daemon.store_file = scratch.path() / "state.db";
  return restore_with_own_daemon(std::move(config));
}

int run_restore(const Arguments& arguments) {
  Config config = load_config_to_run(arguments.config_file());
  const bool dry_run = config.settings.dry_run;
  const auto result = restore_from(std::move(config));
  if (!result) throw CommandError(result.error().message);
  const auto unfinished = client::Node(*result)["unfinished"].items();
  if (arguments.has("--json")) {
    std::cout << to_pretty_json(*result) << '\n';
  } else if (unfinished.empty()) {
    std::cout << (dry_run ? "This config is a dry run, so nothing was changed.\n"
                          : "Every target is at rest.\n");
  } else {
    std::vector<terminal::Row> rows;
    rows.reserve(unfinished.size());
    for (const client::Node& decision : unfinished) {
      rows.push_back({{{decision["target"].text()}, {decision["reason"].text()}},
                      {{decision["sentence"].text()}}});
    }
    std::cout << terminal::table(terminal::Style::of_stdout(), {"NOT YET AT REST", "REASON"}, rows)
              << "Run `breakeven restore` again once the cause is gone.\n";
  }
  return unfinished.empty() ? exit_ok : exit_failure;
}

}  // namespace

Subcommand restore_command() {
  return {
      .name = "restore",
      .summary = "Put every target back at rest",
      .details =
          "It ends all leases and overrides, and holds every target at rest for ten minutes. It "
          "goes through the daemon if one runs. Otherwise it acts itself, from the store if it "
          "can read it, and else from the config alone.\n\nIt exits 1 if a target is not at rest "
          "after 30 s.",
      .options = {config_option, json_option},
      .examples = {"breakeven restore -c breakeven.toml"},
      .run = run_restore};
}

}  // namespace breakeven::cli

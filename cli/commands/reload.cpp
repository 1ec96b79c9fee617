#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "cli/commands/table.hpp"
#include "config/files.hpp"
#include "daemon/loop/local_files.hpp"

namespace breakeven::cli {
namespace {

constexpr Duration longest_reload = 30s;

int run_reload(const Arguments& arguments) {
  const int pid = arguments.count("--pid").value_or(0);
  if (pid == 0) throw UsageError("--pid takes the daemon's process id.");
  const auto loaded = load_config(arguments.config_file(), Secrets::skip);
  const auto answer_file = reload_answer_file(loaded ? loaded->daemon : DaemonConfig{});
  if (loaded) std::filesystem::remove(answer_file);
  // Even for a bad file, so that `status` and the alert show it too.
  if (::kill(pid, SIGHUP) != 0) {
    throw CommandError(fmt::format("cannot signal process {}: {}", pid, std::strerror(errno)));
  }
  if (!loaded) throw UsageError("the old config stays: " + loaded.error().message);
  for (Duration waited{}; waited < longest_reload; waited += 20ms) {
    if (const auto refusal = config::read_file(answer_file)) {
      if (!refusal->empty()) throw UsageError("the old config stays: " + *refusal);
      return exit_ok;
    }
    std::this_thread::sleep_for(20ms);
  }
  throw CommandError(
      fmt::format("the daemon gave no answer in {}; see its log", answer_file.string()));
}

}  // namespace

Subcommand reload_command() {
  return {.name = "reload",
          .summary = "Have the daemon load its config again, and say whether it did",
          .details =
              "`systemctl reload breakeven` runs this. It sends SIGHUP and waits for the daemon's "
              "answer.\n\nExit status is 2 if the file is bad or holds a change that needs a "
              "restart. The old config then stays in force.",
          .options = {config_option, {"--pid", "PID", "The daemon's process id", true}},
          .examples = {"breakeven reload -c breakeven.toml --pid 4242"},
          .run = run_reload};
}

}  // namespace breakeven::cli

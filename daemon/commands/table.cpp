#include "daemon/commands/table.hpp"

namespace breakeven::cli {

std::vector<Subcommand> all_commands() {
  std::vector<Subcommand> commands;

  commands.push_back(demo_command());

  commands.push_back(mock_command());

  commands.push_back(init_command());

  commands.push_back(check_command());

  commands.push_back(run_command());

  commands.push_back(status_command());

  commands.push_back(log_command());

  commands.push_back(leases_command());

  commands.push_back(release_command());

  commands.push_back(override_command());

  commands.push_back(exec_command());

  commands.push_back(restore_command());

  commands.push_back(explain_command());

  commands.push_back(replay_command());

  commands.push_back(advise_command());

  commands.push_back(example_command());

  commands.push_back(token_new_command());

  commands.push_back(completion_command());

  commands.push_back(manual_command());

  return commands;
}

}  // namespace breakeven::cli

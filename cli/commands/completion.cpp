#include <iostream>

#include "cli/commands/table.hpp"
#include "embedded/bash_completion.hpp"

namespace breakeven::cli {
namespace {

int print_completion(const Arguments& /*arguments*/) {
  // Each option is listed as NAME or NAME=VALUE, for the script to read.
  std::cout << "declare -gA _breakeven_commands=(\n";
  for (const Subcommand& command : all_commands()) {
    std::cout << "  ['" << command.name << "']='--help";
    for (const Option& option : command.options) {
      const std::string value = option.value.empty() ? "" : "=" + std::string(option.value);
      std::cout << ' ' << option.name << value;
      if (option.letter) std::cout << " -" << option.letter << value;
    }
    std::cout << "'\n";
  }
  std::cout << ")\n" << embedded::bash_completion();
  return exit_ok;
}

}  // namespace

Subcommand completion_command() {
  return {.name = "completion",
          .summary = "Print the completion script for bash",
          .examples = {"source <(breakeven completion)"},
          .run = print_completion};
}

}  // namespace breakeven::cli

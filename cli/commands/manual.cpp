#include <iostream>

#include "cli/commands/help.hpp"
#include "cli/commands/table.hpp"
#include "daemon/version.hpp"
#include "embedded/manual_closing.hpp"
#include "embedded/manual_opening.hpp"

namespace breakeven::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '\n':
        escaped += "\n.br\n\\&";
        break;
      default:
        escaped += c;
    }
  }
  return escaped + "\n";
}

int print_manual(const Arguments& /*arguments*/) {
  std::cout << ".TH BREAKEVEN 1 \"\" \"breakeven " << version() << "\"\n.SH NAME\nbreakeven \\- "
            << tagline << '\n'
            << embedded::manual_opening() << ".SH COMMANDS\n";
  for (const Subcommand& command : all_commands()) {
    std::cout << ".SS\n"
              << roff(std::string(command.name) + synopsis_of(command))
              << roff(std::string(command.summary) + ".");
    if (!command.details.empty()) std::cout << ".PP\n" << roff(command.details);
    for (const Option& option : command.options) {
      std::cout << ".TP\n.B\n" << roff(label_of(option)) << roff(option.help);
    }
    if (command.examples.empty()) continue;
    std::cout << ".PP\n.EX\n";
    for (const std::string_view example : command.examples) std::cout << roff(example);
    std::cout << ".EE\n";
  }
  std::cout << embedded::manual_closing();
  return exit_ok;
}

}  // namespace

Subcommand manual_command() {
  return {.name = "manual",
          .summary = "Print the man page",
          .examples = {"breakeven manual | man -l -"},
          .run = print_manual};
}

}  // namespace breakeven::cli

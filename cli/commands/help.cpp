#include "cli/commands/help.hpp"

#include "cli/terminal.hpp"

namespace breakeven::cli {
namespace {

std::string help_entry(std::string_view term, std::string_view text, std::size_t column) {
  std::string entry = "  " + std::string(term);
  const bool fits = entry.size() + 2 <= column;
  entry += fits ? std::string(column - entry.size(), ' ') : "\n" + std::string(column, ' ');
  return entry + terminal::wrap(text, column, terminal::default_width) + "\n";
}

}  // namespace

std::string label_of(const Option& option) {
  std::string label = option.letter ? std::string{'-', option.letter, ',', ' '} : "";
  label += option.name;
  if (!option.value.empty()) label += " " + std::string(option.value);
  return label;
}

std::string synopsis_of(const Subcommand& command) {
  std::string required;
  std::string positionals;
  bool has_optional = false;
  for (const Option& option : command.options) {
    if (option.is_positional()) {
      const std::string word = std::string(option.name) + (option.repeats ? "..." : "");
      if (option.name == "COMMAND") positionals += " --";
      positionals += option.required ? " " + word : " [" + word + "]";
    } else if (option.required) {
      required += " " + std::string(option.name) + " " + std::string(option.value);
    } else {
      has_optional = true;
    }
  }
  return required + (has_optional ? " [options]" : "") + positionals;
}

std::string help_of(const std::vector<Subcommand>& commands) {
  std::string help = "breakeven: " + std::string(tagline) + "\n\nUsage: breakeven COMMAND\n\n";
  for (const Subcommand& command : commands) help += help_entry(command.name, command.summary, 14);
  return help +
         "\nNew here? Try `breakeven demo`. On call? Start with `breakeven status`.\n"
         "`breakeven COMMAND --help` gives a command's options and examples.\n";
}

std::string help_of(const Subcommand& command) {
  std::string help = std::string(command.summary) + ".\n\nUsage: breakeven " +
                     std::string(command.name) + synopsis_of(command) + "\n\n";
  if (!command.details.empty()) {
    help += terminal::wrap(command.details, 0, terminal::default_width) + "\n\n";
  }
  for (const Option& option : command.options) {
    help += help_entry(label_of(option), option.help, 26);
  }
  if (!command.examples.empty()) help += "\nExamples:\n";
  for (const std::string_view example : command.examples) {
    help += "  " + std::string(example) + "\n";
  }
  return help;
}

}  // namespace breakeven::cli

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>

#include "cli/commands/help.hpp"
#include "cli/commands/table.hpp"
#include "daemon/monitoring/log.hpp"
#include "daemon/version.hpp"

namespace breakeven::cli {
namespace {

using Words = std::vector<std::string>;

CLI::Option* declare(CLI::App& parser, const Option& option) {
  std::string names(option.name);
  if (option.letter) names += std::string{',', '-', option.letter};
  if (option.is_flag()) return parser.add_flag(names)->disable_flag_override();
  CLI::Option* declared = parser.add_option(names);
  if (option.is_positional() && option.repeats) declared->expected(1, -1)->allow_extra_args();
  return declared->take_all();
}

// Empty if the words ask for help.
std::optional<Arguments> parse(const Subcommand& command, Words words) {
  Arguments::Values values;
  // CLI11 gives meaning to words such as "[a,b]" and "++", so it never sees another's command.
  const auto dashes = std::ranges::find(words, "--");
  if (command.takes_command() && dashes != words.end()) {
    if (dashes + 1 != words.end()) values.emplace("COMMAND", Words(dashes + 1, words.end()));
    words.erase(dashes, words.end());
  }

  CLI::App parser;
  parser.allow_extras();
  std::vector<CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const Option& option : command.options) declared.push_back(declare(parser, option));

  const std::string advice = ". See `breakeven " + std::string(command.name) + " --help`.";
  try {
    std::ranges::reverse(words);
    parser.parse(words);
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + advice);
  }
  for (const std::string& extra : parser.remaining()) {
    if (extra != "--") throw UsageError("\"" + extra + "\" is not expected here" + advice);
  }

  for (std::size_t index = 0; index < declared.size(); ++index) {
    const Option& option = command.options[index];
    const Words& given = declared[index]->results();
    if (given.size() > 1 && !option.repeats && !option.is_flag()) {
      throw UsageError(std::string(option.name) + " may be given only once" + advice);
    }
    if (!given.empty() && !values.emplace(option.name, given).second) {
      throw UsageError("\"" + given.front() + "\" is not expected here" + advice);
    }
    if (option.required && !values.contains(option.name)) {
      throw UsageError(label_of(option) + " is required" + advice);
    }
  }
  return Arguments(std::move(values));
}

int dispatch(Words words) {
  const std::vector<Subcommand> commands = all_commands();
  if (words.size() > 1 && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  if (words.empty() || words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    (words.empty() ? std::cerr : std::cout) << help_of(commands);
    return words.empty() ? exit_usage : exit_ok;
  }
  if (words[0] == "--version") {
    std::cout << "breakeven " << version() << '\n';
    return exit_ok;
  }
  for (const Subcommand& command : commands) {
    const Words name = CLI::detail::split(std::string(command.name), ' ');
    if (name.front() != words.front()) continue;
    const auto [unmatched, rest] = std::ranges::mismatch(name, words);
    if (unmatched != name.end()) {
      throw UsageError("Did you mean `breakeven " + std::string(command.name) + "`?");
    }
    if (const auto arguments = parse(command, {rest, words.end()})) return command.run(*arguments);
    std::cout << help_of(command);
    return exit_ok;
  }
  throw UsageError("\"" + words[0] + "\" is not a command. `breakeven --help` lists them.");
}

// Otherwise the next socket or file would take a closed stream's number, and receive its text.
// The stand-in can be neither read nor written, and a child finds the stream closed.
void reserve_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);
  }
}

}  // namespace
}  // namespace breakeven::cli

int main(int argc, char** argv) {
  using namespace breakeven::cli;
  reserve_closed_streams();
  try {
    const int status = dispatch({argv + 1, argv + argc});
    if (status == exit_ok && !std::cout.flush()) throw CommandError("Cannot write the output.");
    return status;
  } catch (const std::exception& error) {
    breakeven::logging::print(fmt::format("breakeven: {}", error.what()));
    const auto* known = dynamic_cast<const CommandError*>(&error);
    return known ? known->status : exit_failure;
  }
}

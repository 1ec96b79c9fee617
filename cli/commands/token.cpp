#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <iostream>

#include "cli/commands/table.hpp"
#include "connectors/json/write.hpp"
#include "daemon/random_text.hpp"

namespace breakeven::cli {
namespace {

void write_token_file(const std::string& file, const std::string& token) {
  const std::string line = token + "\n";
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0 && write(descriptor, line.data(), line.size()) == std::ssize(line) &&
      close(descriptor) == 0) {
    return;
  }
  const int error = errno;
  throw CommandError("Cannot make " + file + ": " + std::strerror(error) + ". " +
                     (error == EEXIST
                          ? "To rotate its token, add a line to it: breakeven token new >> FILE"
                          : "Check the folder, or use sudo."));
}

std::string token_table(const std::string& name, const std::string& role,
                        const std::filesystem::path& file) {
  const bool is_credential = file.parent_path().filename() == "credentials";
  return "[token." + name + "]\nrole = \"" + role + "\"\n" +
         (is_credential ? "credential = " + to_json(file.filename().c_str())
                        : "file = " + to_json(file.c_str())) +
         "\n";
}

int make_token(const Arguments& arguments) {
  const std::string name = arguments.text("NAME").value_or("NAME");
  const std::string role = arguments.text("--role").value_or("viewer");
  const auto is_bare = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
  if (name.empty() || !std::ranges::all_of(name, is_bare)) {
    throw UsageError("A token's name holds letters, digits, _ and -, such as oncall.");
  }
  if (role != "viewer" && role != "job" && role != "operator") {
    throw UsageError("--role takes viewer, job or operator.");
  }

  const std::string token = random_hex(32);
  if (const auto file = arguments.text("--file")) {
    write_token_file(*file, token);
    std::cerr << "Wrote " << *file << ". Add this to the config, then restart the daemon:\n\n";
    std::cout << token_table(name, role, std::filesystem::absolute(*file));
    return exit_ok;
  }
  std::cout << token << '\n' << std::flush;
  if (isatty(STDOUT_FILENO) != 0 || arguments.has("NAME")) {
    std::cerr << "\nKeep it in a file, and name that file in the config:\n\n"
              << token_table(name, role, name + ".token");
  }
  return exit_ok;
}

}  // namespace

Subcommand token_new_command() {
  return {.name = "token new",
          .summary = "Make a token for the API and the dashboard",
          .details =
              "A viewer reads, a job also takes leases, and an operator does everything. The token "
              "works once the config names it.",
          .options =
              {{.name = "NAME", .help = "Who holds it; overrides and leases record this name"},
               {.name = "--role", .value = "ROLE", .help = "viewer (the default), job or operator"},
               {.name = "--file",
                .value = "FILE",
                .help = "Write it to a new private file, and print the lines for the config"}},
          .examples = {"breakeven token new dbt --role job --file /etc/breakeven/credentials/dbt"},
          .run = make_token};
}

}  // namespace breakeven::cli

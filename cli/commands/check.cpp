#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/commands/table.hpp"
#include "cli/terminal.hpp"
#include "config/config.hpp"
#include "connectors/checkup/access.hpp"
#include "connectors/checkup/checkup.hpp"
#include "connectors/json/write.hpp"

namespace breakeven::cli {
namespace {

using connectors::Finding;
using connectors::Findings;

constexpr std::array<std::pair<std::string_view, terminal::Colour>, 4> finding_labels{{
    {"ok", terminal::Colour::green},
    {"note", terminal::Colour::cyan},
    {"warning", terminal::Colour::yellow},
    {"problem", terminal::Colour::red},
}};

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::size_t findings_at(const Findings& findings, Finding::Level level) {
  return static_cast<std::size_t>(std::ranges::count(findings, level, &Finding::level));
}

void print_finding(const terminal::Style& style, const Finding& finding) {
  constexpr std::size_t indent = 9;
  const auto& [label, colour] = finding_labels.at(static_cast<std::size_t>(finding.level));
  const std::string text = printable(finding.subject + ": " + finding.message);
  std::cout << style.paint(colour, fmt::format("{:{}}", label, indent))
            << terminal::wrap(text, indent, style.width) << "\n";
  // On one line, so that it can be pasted.
  if (finding.fix.empty()) return;
  std::cout << std::string(indent + 2, ' ') << printable(finding.fix) << "\n";
}

// The worst come last, so that they stay on the screen however large the fleet is.
void print_findings(const Findings& findings) {
  const terminal::Style style = terminal::Style::of_stdout();
  for (std::size_t level = 0; level < finding_labels.size(); ++level) {
    for (const Finding& finding : findings) {
      if (static_cast<std::size_t>(finding.level) == level) print_finding(style, finding);
    }
  }
  std::cout << "\n"
            << counted(findings_at(findings, Finding::Level::problem), "problem") << ", "
            << counted(findings_at(findings, Finding::Level::warning), "warning") << ".\n";
}

boost::json::array findings_json(const Findings& findings) {
  boost::json::array list;
  for (const Finding& finding : findings) {
    list.push_back(boost::json::object{
        {"level", finding_labels.at(static_cast<std::size_t>(finding.level)).first},
        {"subject", finding.subject},
        {"message", finding.message},
        {"fix", finding.fix.empty() ? boost::json::value() : boost::json::value(finding.fix)}});
  }
  return list;
}

// Needs no secret, so that an administrator can run it before there is one.
int print_grants(const std::string& file) {
  auto config = load_config(file, Secrets::skip);
  if (!config) throw UsageError(config.error().message);
  Settings& settings = config->settings;
  for (WarehouseSettings& warehouse : settings.warehouses) {
    warehouse.name = connectors::likely_stored_name(warehouse.name);
  }
  settings.history_warehouse = connectors::likely_stored_name(settings.history_warehouse);
  const std::string guide = connectors::access_guide(
      settings, config->accounts.snowflake.value_or(SnowflakeAccount{}).role);
  std::cout << (guide.empty() ? "This config needs no grants.\n" : guide.substr(1));
  return exit_ok;
}

int run_check(const Arguments& arguments) {
  const std::string file = arguments.config_file();
  const bool connect = arguments.has("--connect");
  const bool as_json = arguments.has(json_option.name);
  if (arguments.has("--grants")) {
    if (connect || as_json) throw UsageError("--grants goes with neither --connect nor --json");
    return print_grants(file);
  }
  const auto config = load_config(file);
  if (!config) throw UsageError(config.error().message);
  if (const auto problem = credentials_problem(config->accounts)) {
    throw UsageError(file + ": " + *problem);
  }
  const Settings& settings = config->settings;
  if (!as_json) {
    std::cout << fmt::format("{} is valid: {}, {}, {}{}.\n", printable(file),
                             counted(settings.warehouses.size(), "warehouse"),
                             counted(settings.runners.size(), "runner"),
                             counted(settings.budgets.size(), "budget"),
                             settings.dry_run ? ", in dry run" : "")
              << (connect ? "\n" : "Add --connect to try its credentials and privileges.\n")
              << std::flush;
  }
  const Findings findings =
      connect ? connectors::check_connections(settings, config->accounts) : Findings{};
  const bool passed = findings_at(findings, Finding::Level::problem) == 0;
  if (as_json) {
    std::cout << to_pretty_json({{"file", file},
                                 {"connected", connect},
                                 {"passed", passed},
                                 {"findings", findings_json(findings)}})
              << "\n";
  } else if (connect) {
    print_findings(findings);
  }
  return passed ? exit_ok : exit_failure;
}

}  // namespace

Subcommand check_command() {
  return {
      .name = "check",
      .summary = "Validate a config, and try its credentials and privileges",
      .details =
          "With --connect, it names each missing privilege, a default warehouse on the polling "
          "user, rival autoscalers and a short stopTimeout, each with its fix. It changes "
          "nothing and wakes no warehouse.\n\nExit status is 2 for a bad file, 1 if --connect "
          "finds a problem, and otherwise 0, warnings or not.",
      .options = {config_option,
                  {"--connect", "", "Also try every service that the config names"},
                  {"--grants", "", "Print its grants, IAM policy, RBAC role and Terraform lines"},
                  json_option},
      .examples = {"breakeven check -c breakeven.toml --connect", "breakeven check --grants"},
      .run = run_check};
}

}  // namespace breakeven::cli

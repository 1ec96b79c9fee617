#pragma once

#include <string>
#include <vector>

#include "cli/commands/command.hpp"

namespace breakeven::cli {

inline constexpr std::string_view tagline =
    "scale Snowflake warehouses and pipeline runners where it pays";

// "-c, --config FILE"
std::string label_of(const Option& option);
// What follows the command's name: "[options] --job NAME -- COMMAND...".
std::string synopsis_of(const Subcommand& command);

std::string help_of(const std::vector<Subcommand>& commands);
std::string help_of(const Subcommand& command);

}  // namespace breakeven::cli

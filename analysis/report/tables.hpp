#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/advice/advice.hpp"
#include "analysis/replay/replay.hpp"

// The reports' tables and sentences, which the terminal and the HTML page both show.

namespace breakeven::analysis {

struct TextTable {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
};

// A row for each warehouse, and a total if there are several.
TextTable credits_table(const Replay& replay);
TextTable comparison_table(const WarehouseReplay& warehouse);
std::string describe_slowdown(const WarehouseReplay& warehouse);
inline constexpr std::string_view comparison_key =
    "Recorded is from the history, and the other columns are from the model. The worst delay is "
    "the most that any statement, such as a pipeline's last step, ends later than it really did.";
TextTable spend_table(const std::string& heading, const std::vector<Spend>& spend, Credits whole);

std::string describe_saving(const Replay& replay);
// Empty if no size was controlled.
std::string describe_size_saving(const Replay& replay);

}  // namespace breakeven::analysis

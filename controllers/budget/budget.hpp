#pragma once

#include <string>
#include <vector>

#include "controllers/budget/spending.hpp"
#include "core/status.hpp"

namespace breakeven::budget {

// One quota: what has been spent, what people have been told, and how far spending is held back.
struct Budget {
  std::vector<std::string> targets;
  Spending spending;
  int percent_told = 0;
  Credits forecast_told;  // The quota that the forecast has been said to pass.
  Restraint restraint = Restraint::none;

  // Returns what is now to be said.
  std::vector<Why> review(WallTime now, const BudgetSettings& settings);
  void begin_period();
  [[nodiscard]] BudgetStatus status(WallTime now, const BudgetSettings& settings) const;

  static void fields(auto& self, auto& field) {
    field("targets", self.targets);
    field("spending", self.spending);
    field("percent_told", self.percent_told);
    field("forecast_told", self.forecast_told);
    field("thrift", self.restraint);
  }
};

}  // namespace breakeven::budget

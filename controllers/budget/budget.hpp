#pragma once

#include <string>
#include <vector>

#include "controllers/budget/spending.hpp"
#include "core/status.hpp"

namespace breakeven::budget {

// One period of a quota: what has been spent, what people have been told, and how far spending is
// held back.
struct Ledger {
  Spending spending;
  int percent_told = 0;
  Credits forecast_told;  // The quota that the forecast has been said to pass.
  Restraint restraint = Restraint::none;

  WallTime time;  // Its latest time. Once it is set aside, this runs on by itself.
  // What the time would be without the forward steps that the clock has made in this period.
  WallTime earliest;
  // The clock has left this period for one that it had left before, so this one was the mistake.
  bool doubted = false;

  static void fields(auto& self, auto& field) {
    field("spending", self.spending);
    field("percent_told", self.percent_told);
    field("forecast_told", self.forecast_told);
    field("thrift", self.restraint);
    field("time", self.time);
    field("earliest", self.earliest);
    field("doubted", self.doubted);
  }
};

// A quota, with the ledger of the period that the wall clock shows.
//
// After a restart, a wrong clock looks just like a long downtime. So when the clock steps out of a
// period, its ledger is set aside and goes on counting until that period would have ended. If the
// clock comes back, so does the ledger.
class Budget : public Ledger {
 public:
  // Call it before anything else at each new time, and at least every few minutes.
  void advance(WallTime now, Period period);
  // From the daemon's own meter.
  void add(Credits credits);
  // Returns what is now to be said.
  std::vector<Why> review(WallTime now, const BudgetSettings& settings);
  [[nodiscard]] BudgetStatus status(WallTime now, const BudgetSettings& settings) const;

  static void fields(auto& self, auto& field) {
    field("targets", self.targets);
    Ledger::fields(self, field);
    field("set_aside", self.set_aside_);
  }

  std::vector<std::string> targets;

 private:
  void run_clocks(Duration elapsed);
  bool resume(WallTime now, const Span& period);
  void begin(WallTime now, const Span& period);

  std::vector<Ledger> set_aside_;  // In the order in which they were left.
};

}  // namespace breakeven::budget

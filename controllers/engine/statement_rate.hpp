#pragma once

#include <cmath>
#include <deque>
#include <optional>
#include <span>

#include "core/command.hpp"

namespace breakeven {

// Counts the statements that the daemon has sent to Snowflake over the last day.
class StatementRate {
 public:
  void count(SteadyTime now, std::span<const Command> commands) {
    if (hours_.empty() || now >= hours_.back().start + 1h) hours_.push_back({now});
    while (now > hours_.front().start + 25h) hours_.pop_front();
    for (const Command& command : commands)
      hours_.back().statements += is_statement(command.action) ? 1 : 0;
  }

  // None in the first minute, whose reads are not the usual ones.
  [[nodiscard]] std::optional<std::int64_t> per_day(SteadyTime now) const {
    if (hours_.empty() || now < hours_.front().start + 1min) return std::nullopt;
    double statements = 0;
    for (const Hour& hour : hours_) statements += hour.statements;
    return std::llround(statements * to_seconds(24h) / to_seconds(now - hours_.front().start));
  }

 private:
  struct Hour {
    SteadyTime start;
    int statements = 0;
  };

  static bool is_statement(const Action& action) {
    return std::visit(
        [](const auto& one) {
          constexpr bool for_a_runner = requires { one.runner; };
          return !for_a_runner && !std::is_same_v<decltype(one), const ReadActiveJobs&>;
        },
        action);
  }

  std::deque<Hour> hours_;
};

}  // namespace breakeven

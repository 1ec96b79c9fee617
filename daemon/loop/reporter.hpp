#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "controllers/engine/engine.hpp"

namespace breakeven {

// Logs, in order, what the engine decided and would have sent. Output that comes with a batch is
// held until the batch is stored, so the log never shows an override that was lost.
class Reporter {
 public:
  explicit Reporter(std::function<void(const Decision&)> on_decision)
      : on_decision_(std::move(on_decision)) {}

  void report(const Output& output, WallTime now);
  static void sent(const Command& write, WallTime now);
  void stored(BatchId batch);
  void drop_held() { held_.clear(); }

 private:
  struct Report {
    BatchId batch = 0;
    WallTime at;
    std::vector<Decision> decisions;
    std::vector<Command> intents;
  };

  void write(const Report& report) const;

  std::function<void(const Decision&)> on_decision_;
  std::deque<Report> held_;
};

}  // namespace breakeven

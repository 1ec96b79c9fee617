#pragma once

#include <optional>

#include "core/command.hpp"

namespace breakeven::warehouse {

// The parameters that SHOW WAREHOUSES does not give, read for one warehouse now and then.
class ParameterReader {
 public:
  // None until read, and again while a change of ours is in doubt.
  [[nodiscard]] const std::optional<WarehouseParameters>& known() const { return known_; }

  [[nodiscard]] bool due(SteadyTime now) const { return !reading_ && now >= next_; }
  void on_sent() { reading_ = true; }
  // `current` says that it was asked for after our last write had settled. Returns what it read.
  const WarehouseParameters* on_answer(SteadyTime now, const Answer& answer, bool current) {
    reading_ = false;
    const auto* read = std::get_if<WarehouseParameters>(&answer);
    next_ = now + (!current ? 0s : read == nullptr ? 1min : 10min);
    failed_ = read == nullptr;
    if (failed_ || !current) return nullptr;
    known_ = *read;
    return read;
  }
  [[nodiscard]] bool failed() const { return failed_; }

  void on_written(const WarehouseChange& change) {
    if (!known_) return;
    known_->statement_timeout = change.statement_timeout.value_or(known_->statement_timeout);
    known_->queued_timeout = change.queued_timeout.value_or(known_->queued_timeout);
  }
  void read_again() {
    known_.reset();
    failed_ = false;
    next_ = long_ago;
  }

 private:
  std::optional<WarehouseParameters> known_;
  bool reading_ = false;
  bool failed_ = false;
  SteadyTime next_ = long_ago;
};

}  // namespace breakeven::warehouse

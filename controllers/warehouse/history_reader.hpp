#pragma once

#include <optional>
#include <string>

#include "core/backoff.hpp"
#include "core/command.hpp"

namespace breakeven::warehouse {

// The statements of one read, sorted by start.
struct NewHistory {
  std::vector<HistoryRow> rows;
  WallTime complete_since;  // All that ended after this time is here.
};

// Leaves out what cannot be true, and what ran on an earlier warehouse of the same name.
NewHistory tidy_history(History history, const ReadHistory& asked, WallTime created_on);

// When to read query history: often while little is known, then every three hours, and never so
// often that it costs over half a percent of the warehouse's bill.
class HistoryReader {
 public:
  // A daemon that keeps restarting must not keep reading.
  explicit HistoryReader(SteadyTime started) : next_(started + 1min) {}

  // On a warehouse of its own, all reads fall at the same few times, so that it wakes rarely.
  [[nodiscard]] bool due(Now now, Credits spent, bool own_warehouse) const;
  ReadHistory begin(Now now, std::string warehouse, std::string run_on);
  void succeed(Now now, const History& history, Credits spent, Credits cost);
  // Returns whether this is the first failure in a row.
  bool fail(Now now, const Failure& failure);

  [[nodiscard]] bool reading() const { return reading_; }
  // On the warehouse whose history it is.
  [[nodiscard]] bool reading_here() const { return reading_ && here_; }

 private:
  [[nodiscard]] WallTime since(Now now) const;

  bool reading_ = false;
  bool here_ = false;
  std::optional<WallTime> since_;
  WallTime known_from_ = WallTime::max();
  SteadyTime next_;
  Credits next_spent_;
  Backoff backoff_{1h, 24h};
};

}  // namespace breakeven::warehouse

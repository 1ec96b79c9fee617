#pragma once

#include <optional>

#include "controllers/runner/situation.hpp"

namespace breakeven::runner {

// The count that a dry run or advice last named. Nothing changes when a count is only named, so
// each is named once, and people get time to act.
class Suggestions {
 public:
  struct Last {
    int count = 0;
    WallTime at;

    bool operator==(const Last&) const = default;
    static void fields(auto& self, auto& field) {
      field("count", self.count);
      field("at", self.at);
    }
  };

  [[nodiscard]] const std::optional<Last>& last() const { return last_; }
  [[nodiscard]] bool is_news(const Situation& situation, int count) const;
  void on_named(int count, WallTime at) { last_ = {count, at}; }
  // Once the count is right as it is, the same need is news again when it returns.
  void on_count_right(WallTime now);

  // The instances that a runner under advice is taken to have.
  [[nodiscard]] int assumed_count(const Situation& situation) const;
  // Returns the notice for a person, if one is due.
  std::optional<Why> advise(const Situation& situation);

 private:
  std::optional<Last> last_;
};

}  // namespace breakeven::runner

#pragma once

#include <span>
#include <vector>

#include "controllers/warehouse/history/statement.hpp"

namespace breakeven::warehouse {

// Measures what a cold cache costs: the first run of a statement after the cache was lost, against
// its later runs. Statements that do not repeat are compared as one group.
class ColdCost {
 public:
  // Sets `cold` on each. `limited` says that there is a max_slowdown to keep.
  void observe(std::span<Statement> statements, bool limited);

  // How many times as long a cold statement takes. It is the published figure until the warehouse's
  // own differs from that by more than chance.
  [[nodiscard]] double factor() const;
  [[nodiscard]] std::optional<Real> measured() const { return measured_; }
  void adopt(std::optional<Real> measured) { measured_ = measured; }

 private:
  // Of the logarithms of run times.
  struct Sums {
    float count = 0;
    float sum = 0;
    float squares = 0;

    void add(double value);
    [[nodiscard]] double scatter() const { return count > 0 ? squares - sum * sum / count : 0; }
  };
  struct Group {
    std::uint64_t id;
    Size size;
    int last_loss = -1;  // The loss of the cache after which it last ran.
    WallTime warm_from;  // When its first run after that loss ended.
    Sums cold;
    Sums warm;
  };

  // A statement that has not been seen before gets a group, but is not yet measured in it.
  Group* group_of(const Statement& statement, std::uint64_t id);
  void estimate(bool limited);

  std::vector<Group> groups_;  // The last used comes last.
  int losses_ = 0;
  WallTime lost_at_;
  Duration work_since_ = 24h;
  std::optional<Real> measured_;
};

}  // namespace breakeven::warehouse

#pragma once

#include <span>
#include <vector>

#include "controllers/warehouse/history/scaling.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

struct ReplayedWork {
  Credits credits;
  Duration latency{};  // Summed over the statements.

  void operator+=(const ReplayedWork& more) {
    *this = {credits + more.credits, latency + more.latency};
  }
};

// What some statements would have cost at any size, and how long they would have taken: sharing
// clusters, queueing for slots, and suspending once idle for `idle_hold`. Work that overlaps
// earlier work shares its bill and slows it, so only what it adds to that is counted.
class WorkReplay {
 public:
  // `recent` holds the statements before these, and is brought up to date.
  WorkReplay(std::span<const Statement> statements, std::vector<Statement>& recent,
             const Scaling& scaling, const Terms& terms, Duration idle_hold);

  [[nodiscard]] ReplayedWork at(Size size) const;
  // The waiting that max_slowdown lets them add to `usual`.
  [[nodiscard]] Duration allowed(const ReplayedWork& usual) const;
  [[nodiscard]] std::span<const Statement> statements() const { return statements_; }

 private:
  [[nodiscard]] ReplayedWork replay(std::span<const Statement> statements, Size size) const;

  std::span<const Statement> statements_;
  std::vector<Statement> earlier_;
  std::vector<Statement> all_;
  const Scaling& scaling_;
  const Terms& terms_;
  Duration hold_;
};

}  // namespace breakeven::warehouse

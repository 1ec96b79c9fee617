#pragma once

#include <limits>

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

// The load that polls saw at one size, and what it would cost at another.
class Usage {
 public:
  // A new size starts it afresh.
  void add(const Observation& seen, Duration elapsed);
  // Starts a new span, and keeps some of what it knows about the length of statements.
  void next_span();

  [[nodiscard]] Duration span() const { return from_seconds(sums_.seconds); }
  [[nodiscard]] bool was_up() const { return sums_.up > 0; }
  [[nodiscard]] Real running() const { return Real(sums_.running / sums_.seconds); }
  // This many may have been running all along.
  [[nodiscard]] int fewest_running() const { return sums_.fewest_running; }
  // How much longer a statement would take at `size`.
  [[nodiscard]] double stretch(Size size, const Terms& terms) const;
  // For each statement that runs; the inverse of their mean length.
  [[nodiscard]] double endings_a_second() const;
  // Credits plus the worth of the waiting. None for a size at which a queue could run away.
  [[nodiscard]] std::optional<CreditsPerHour> cost_at(Size size, const Terms& terms) const;

 private:
  // Each is summed over the seconds that it lasted.
  struct Sums {
    double seconds = 0, up = 0, busy = 0, running = 0, queued = 0, clusters = 0;
    int fewest_running = std::numeric_limits<int>::max();
  };
  // How much the load moves between polls, which shows how long statements take.
  struct Churn {
    double polls = 0, seconds = 0, load = 0, squared_change = 0;
  };

  Size size_ = Size::xsmall;
  Sums sums_;
  Churn churn_;
  int last_load_ = 0;
};

}  // namespace breakeven::warehouse

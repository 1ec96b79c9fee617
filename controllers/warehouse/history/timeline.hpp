#pragma once

#include <span>
#include <vector>

#include "controllers/warehouse/history/statement.hpp"

namespace breakeven::warehouse {

// A stretch in which the warehouse was busy.
struct Span {
  WallTime start;
  WallTime end;
  float warm = 0;  // Seconds of run time, summed over its statements; likewise `cold`.
  float cold = 0;
  float allowed = 0;  // The latency that suspensions may add to them.
  bool lost_cache = false;
};

// When a warehouse was lately busy, by its history.
class Timeline {
 public:
  static constexpr std::size_t most_spans = 600;

  void add(const Span& span);
  void clear() { spans_.clear(); }

  // In order, and apart from each other.
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  // How many seconds of work it takes to warm the cache. Work of w seconds after a loss is taken to
  // have cold_part(w) that are cold, as if it read its data at random.
  [[nodiscard]] double warm_up(double cold_factor) const;
  static double cold_part(double work, double warm_up);

 private:
  std::vector<Span> spans_;
};

}  // namespace breakeven::warehouse

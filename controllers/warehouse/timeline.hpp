#pragma once

#include <vector>

#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

struct Span {
  WallTime start;
  WallTime end;
};

// When a warehouse was lately busy: roughly from polls, and exactly wherever history has been read.
class Timeline {
 public:
  static constexpr std::size_t most_spans = 600;

  void observe(const Observation& seen);
  // `work` is all that ended after `since`, in any order.
  void correct(std::vector<Span> work, WallTime since);

  // In order, and apart from each other.
  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  // Grows with every span added.
  [[nodiscard]] std::size_t revision() const { return revision_; }

 private:
  void add(Span span);

  std::vector<Span> spans_;
  std::size_t revision_ = 0;
  std::optional<Observation> last_;
};

}  // namespace breakeven::warehouse

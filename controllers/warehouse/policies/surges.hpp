#pragma once

#include <optional>
#include <vector>

#include "core/size.hpp"
#include "core/time.hpp"

namespace breakeven::warehouse {

// A time of day at which the load has needed a larger size.
struct Surge {
  WallTime due;  // Its latest start, seen or expected.
  Size size = Size::xsmall;
  int days_seen = 1;
  int misses = 0;

  static void fields(auto& self, auto& field) {
    field("due", self.due);
    field("size", self.size);
    field("days_seen", self.days_seen);
    field("misses", self.misses);
  }
};

// The load's daily rhythm. A surge is expected once it has come on two days, and forgotten after
// three misses, since two may be a weekend.
struct Surges {
  std::vector<Surge> list;

  void saw(WallTime began, Size size);
  // The largest surge that is about to begin. Each counts as missed until it is seen again.
  std::optional<Surge> take_due(WallTime now);

  static void fields(auto& self, auto& field) { field("list", self.list); }
};

}  // namespace breakeven::warehouse

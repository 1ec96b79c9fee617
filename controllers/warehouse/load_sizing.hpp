#pragma once

#include <array>
#include <span>
#include <utility>
#include <vector>

#include "controllers/warehouse/sight.hpp"

namespace breakeven {

// A time of day at which the load has needed a larger size.
struct Surge {
  WallTime last;  // When it last began, or was last due.
  Size size = Size::xsmall;
  int misses = 0;

  static void fields(auto& self, auto& field) {
    field("last", self.last);
    field("size", self.size);
    field("misses", self.misses);
  }
};

// The size for work that takes no lease. Every two minutes it prices the load just seen at each
// size, and moves once another size would have saved several minutes' cost. A queue undoes a
// downsize at once, and a rise seen on an earlier day is met a minute ahead.
class LoadSizing {
 public:
  struct Memory {
    std::optional<Size> size;  // None is the resting size.
    std::vector<Surge> surges;

    static void fields(auto& self, auto& field) {
      field("size", self.size);
      field("surges", self.surges);
    }
  };

  // Statements that run under a lease say nothing about the other work, so pass none of them.
  void observe(const Sight& sight, Duration elapsed, const Terms& terms);
  // Follows the clock. Call it with every reading.
  void keep_time(Now now, const Terms& terms);
  // Work that needs at least `size` is about to come.
  void expect(Now now, Size size, WallTime due);
  // Long and spilling statements mark times of day at which a small size would hurt.
  void learn(std::span<const HistoryRow> rows, const Terms& terms);

  // None while it has no reason to leave the resting size.
  [[nodiscard]] std::optional<Size> size() const { return memory_.size; }
  [[nodiscard]] const Why& why() const { return why_; }
  [[nodiscard]] bool saw_work_since(SteadyTime time) const { return last_work_ >= time; }

  [[nodiscard]] const Memory& memory() const { return memory_; }
  void restore(Memory memory, Now now);
  // True once after each change to its memory.
  bool take_changed() { return std::exchange(changed_, false); }

 private:
  // Each is summed over the seconds that it lasted.
  struct Usage {
    Size size = Size::xsmall;
    double seconds = 0, up = 0, busy = 0, running = 0, queued = 0, clusters = 0;
  };
  struct Lead {
    Credits saving;
    WallTime since;
  };

  bool undo_for_queue(const Sight& sight, const Terms& terms);
  void weigh(Now now, const Terms& terms);
  [[nodiscard]] std::optional<CreditsPerHour> cost_at(Size size, const Terms& terms) const;
  void move_to(Size size, Why why);
  void remember_surge(WallTime began, Size size);

  Memory memory_;
  bool changed_ = false;
  Why why_;
  Usage usage_;
  std::array<Lead, size_count> leads_;
  SteadyTime last_work_ = long_ago;
  std::optional<Size> came_down_from_;
  std::optional<Now> queue_since_;
  SteadyTime no_downsize_until_ = long_ago;
  Duration caution_{};
  std::optional<WallTime> surge_on_trial_;
};

// Whether a queue is too long for more clusters to absorb in time.
bool is_runaway_queue(const Sight& sight, const Terms& terms);

}  // namespace breakeven

#pragma once

#include <array>
#include <span>
#include <utility>

#include "controllers/warehouse/policies/queue_watch.hpp"
#include "controllers/warehouse/policies/surges.hpp"
#include "controllers/warehouse/policies/usage.hpp"
#include "controllers/warehouse/proposals.hpp"

namespace breakeven::warehouse {

// The size for work that takes no lease. Every two minutes it prices the load just seen at each
// size, and moves once another size would have saved several minutes' cost. A move that is soon
// reversed triples that, a queue undoes a downsize at once, and a daily surge is met ahead of time.
class LoadSizing {
 public:
  struct Memory {
    std::optional<Size> size;  // None is the resting size.
    // For the step up from each size: it multiplies the saving that a move across it needs.
    std::vector<Real> patience = std::vector(size_count, Real(1));
    Surges surges;

    static void fields(auto& self, auto& field) {
      field("size", self.size);
      field("patience", self.patience);
      field("surges", self.surges);
    }
  };

  void observe(const Observation& seen, const Terms& terms);
  // Long and spilling statements mark times of day at which a small size would hurt.
  void learn(std::span<const HistoryRow> rows, const Terms& terms);

  // No size while it has no reason to leave the resting one.
  [[nodiscard]] LoadProposal propose(const Observation& seen, const Terms& terms) const;

  [[nodiscard]] const Memory& memory() const { return memory_; }
  void restore(Memory memory, Now now);
  // True once after each change to its memory.
  bool take_changed() { return std::exchange(changed_, false); }

 private:
  struct Lead {
    Credits saving;
    WallTime since;
    Credits saving_each;  // The part of it that comes from each running statement.
    int fewest_running = 0;
    int spans = 0;

    // A resize cannot help the statements that may have been running since the lead began.
    [[nodiscard]] Credits saving_on_new_work() const {
      return saving - saving_each * fewest_running;
    }
  };
  struct Move {
    Size from;
    Size to;
    SteadyTime at;
  };

  void observe_work(const Observation& seen, const Terms& terms);
  void keep_time(Now now, const Terms& terms);
  [[nodiscard]] bool saw_work_since(SteadyTime time) const { return last_work_ >= time; }
  [[nodiscard]] double patience(Size a, Size b) const;
  // Adds the span just ended to the long run.
  Size best_in_long_run(const Terms& terms);
  void weigh(Now now, const Terms& terms);
  // For a move that the load has asked for, since `began`.
  void follow_load(Now now, Move move, WallTime began, Why why);
  void move_to(Size size, Why why);

  Memory memory_;
  bool changed_ = false;
  Why why_;
  Usage usage_;
  QueueWatch queue_;
  std::array<Lead, size_count> leads_;
  std::array<Credits, size_count> long_run_;
  Duration long_run_span_{};
  Size home_ = Size::xsmall;  // The best size in the long run.
  std::optional<Move> last_move_;
  std::optional<WallTime> rising_since_;
  std::optional<Surge> expected_;
  SteadyTime last_work_ = long_ago;
  SteadyTime no_downsize_until_ = long_ago;
};

}  // namespace breakeven::warehouse

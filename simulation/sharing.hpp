#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "simulation/work.hpp"

namespace breakeven::sim {

// The statements that run on one cluster, and slow each other.
//
// All are slowed alike, so one clock counts the work done by a statement that has run all along,
// and each ends at a fixed reading of that clock. A start or an end then touches no other
// statement.
template <class Item>
class Sharing {
 public:
  struct Ended {
    Item item;
    bool cut_short = false;  // Its time came with work left.
  };

  // It ends when `work` is done, or at `stop_by`. With no work it takes no part in the sharing.
  // Each other statement adds the share `slowing` to a run time.
  void add(const Item& item, std::optional<Duration> work, WallTime stop_by, WallTime now,
           double slowing) {
    advance(now);
    slowing_ = slowing;
    if (work) ++sharers_;
    const double done_at = work ? clock_ + static_cast<double>(work->count()) : never;
    running_.push_back({done_at, ++last_id_, stop_by, item});
    std::ranges::push_heap(running_, Later{});
    first_stop_ = std::min(first_stop_, stop_by);
    plan();
  }

  // A statement that has ended by `now`, which must not be past next_event().
  std::optional<Ended> take_ended(WallTime now) {
    if (next_event() > now) return std::nullopt;
    const bool done = first_done_ <= now;
    if (done) {
      std::ranges::pop_heap(running_, Later{});
    } else if (!move_stopped_last(now)) {
      return std::nullopt;
    }
    advance(now);
    const Entry entry = running_.back();
    running_.pop_back();
    if (entry.at != never) --sharers_;
    if (running_.empty()) first_stop_ = end_of_time;
    plan();
    return Ended{entry.item, !done && entry.at != never};
  }

  [[nodiscard]] WallTime next_event() const { return std::min(first_done_, first_stop_); }
  [[nodiscard]] int size() const { return static_cast<int>(running_.size()); }

 private:
  static constexpr double never = std::numeric_limits<double>::infinity();

  struct Entry {
    double at;  // The clock's reading when its work is done.
    std::uint64_t id;
    WallTime stop_by;
    Item item;
  };

  [[nodiscard]] double slowdown() const { return 1 + slowing_ * (sharers_ - 1); }

  void advance(WallTime now) {
    clock_ = sharers_ == 0 ? 0 : clock_ + static_cast<double>((now - now_).count()) / slowdown();
    now_ = now;
  }

  void plan() {
    first_done_ = end_of_time;
    if (sharers_ == 0) return;
    const double left = std::max(running_.front().at - clock_, 0.0);
    first_done_ = now_ + Duration{std::llround(left * slowdown())};
  }

  // Timeouts are rare, so they are searched for and not kept in order.
  bool move_stopped_last(WallTime now) {
    const auto first = std::ranges::min_element(
        running_, {}, [](const Entry& entry) { return std::pair(entry.stop_by, entry.id); });
    first_stop_ = first->stop_by;
    if (first_stop_ > now) return false;
    std::iter_swap(first, running_.end() - 1);
    std::make_heap(running_.begin(), running_.end() - 1, Later{});
    return true;
  }

  std::vector<Entry> running_;  // A heap.
  std::uint64_t last_id_ = 0;
  int sharers_ = 0;
  double slowing_ = 0;
  double clock_ = 0;  // In milliseconds of work.
  WallTime now_;
  WallTime first_done_ = end_of_time;
  WallTime first_stop_ = end_of_time;  // No statement's `stop_by` is earlier.
};

}  // namespace breakeven::sim

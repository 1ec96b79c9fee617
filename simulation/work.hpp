#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "core/size.hpp"
#include "core/time.hpp"

// What arrives at a warehouse or a runner. The model has one time line, the true wall time.

namespace breakeven::sim {

// Names what a statement reads: a table, or a part of one. 0 names nothing.
using DataId = std::uint32_t;
// For work that no cache helps: it scans nothing, or only rows that have just been loaded.
inline constexpr DataId no_data = UINT32_MAX;

// What a statement does, and how long that takes at each size.
struct Work {
  Duration runtime{};  // At `size`: alone, with a warm cache and no spill.
  Size size = Size::xsmall;
  std::optional<double> speedup;   // For each step up. None: as is usual for its length.
  Size scales_to = Size::x6large;  // No larger size is faster.
  Size fits_at = Size::xsmall;     // Below this it spills.
  double scaling = 1;              // The share of the usual gain that it gets: 0 is none.
  DataId reads = 0;
  bool shares = true;  // False: it neither slows other statements nor is slowed by them.

  // Fewer statements to a cluster leave each more memory.
  [[nodiscard]] int sizes_short(Size at, int max_concurrency = 8) const;
  [[nodiscard]] Duration runtime_at(Size at, int max_concurrency = 8) const;
};

// Spilling work takes this much longer again for each size that it is short of memory.
inline constexpr double spill_slowdown = 1.7;

struct Statement {
  WallTime at;
  Work work;
  std::uint32_t label = 0;   // From Warehouse::label; 0 has no name.
  std::uint32_t serial = 0;  // The caller's own number for it, given back in Finished.
  std::uint64_t hash = 0;    // The same for each run of one statement; 0 is unknown.
  bool by_daemon = false;    // It is billed, but is in neither history nor latencies.
};

// A hash for the statement at place `index` of a job.
constexpr std::uint64_t hash_of_step(std::uint32_t label, int index) {
  return (std::uint64_t{label} << 32U) + index + 1;
}

struct Task {
  WallTime at;
  Duration runtime{};
};

// Yields items in order of `at`, then none. It is read one item ahead.
template <class Item>
using Stream = std::function<std::optional<Item>()>;

inline constexpr WallTime end_of_time = WallTime::max();

// The first time after `now` in a series that begins at `first`.
constexpr WallTime next_turn(WallTime first, Duration period, WallTime now) {
  return now < first ? first : first + ((now - first) / period + 1) * period;
}

// Puts the earliest `at` on top of a heap; ties keep the order of `id`.
struct Later {
  bool operator()(const auto& a, const auto& b) const {
    return a.at != b.at ? a.at > b.at : a.id > b.id;
  }
};

template <class Item>
using Heap = std::priority_queue<Item, std::vector<Item>, Later>;

// Merges streams and single items into one order.
template <class Item>
class Arrivals {
 public:
  struct Arrival {
    WallTime at;
    std::uint64_t id;
    Item item;
    std::size_t stream;  // Counted from 1; 0 for a single item.
  };

  std::uint64_t add(const Item& item, std::size_t stream = 0) {
    due_.push({item.at, ++last_id_, item, stream});
    return last_id_;
  }

  void feed(Stream<Item> stream) {
    streams_.push_back(std::move(stream));
    refill(streams_.size());
  }

  [[nodiscard]] WallTime next() const { return due_.empty() ? end_of_time : due_.top().at; }

  Arrival take() {
    const Arrival first = due_.top();
    due_.pop();
    if (first.stream != 0) refill(first.stream);
    return first;
  }

 private:
  void refill(std::size_t stream) {
    if (const auto item = streams_[stream - 1]()) add(*item, stream);
  }

  std::vector<Stream<Item>> streams_;
  Heap<Arrival> due_;
  std::uint64_t last_id_ = 0;
};

}  // namespace breakeven::sim

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/status.hpp"

namespace breakeven {

// The peaks of one step.
struct TimelinePoint {
  WallTime at;
  std::optional<int> running;
  std::optional<int> queued;
  std::optional<int> capacity;
  std::optional<int> count;
  std::optional<Size> size;
};

struct LoadSeries {
  Duration step{};
  std::vector<TimelinePoint> points;  // Oldest first.
};

// Each target's load against its capacity, in 4 KiB a target.
class Timelines {
 public:
  static constexpr Duration sample_period = 10s;
  static constexpr Duration longest_span = 24h;

  // Also forgets the targets that are not among these.
  void sample(WallTime now, const std::vector<TargetStatus>& targets);

  [[nodiscard]] LoadSeries read(const std::string& target, WallTime now, Duration span) const;

 private:
  // Each holds its value plus one, or 0 when unknown, so that a peak is a plain maximum.
  struct Peaks {
    std::uint16_t running = 0;
    std::uint16_t queued = 0;
    std::uint16_t capacity = 0;
    std::uint16_t count = 0;
    std::uint16_t size = 0;
  };

  class Ring {
   public:
    Ring(Duration step, Duration span);
    void add(WallTime now, Peaks peaks);
    [[nodiscard]] LoadSeries read(WallTime from) const;

   private:
    [[nodiscard]] std::size_t place_of(std::int64_t step) const;

    Duration step_;
    std::vector<Peaks> steps_;
    std::int64_t last_ = 0;
  };

  struct Rings {
    Ring hour{30s, 1h};
    Ring day{5min, longest_span};
  };

  static Peaks peaks_of(const TargetStatus& target);

  std::map<std::string, Rings> targets_;
};

}  // namespace breakeven

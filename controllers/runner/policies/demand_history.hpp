#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/record.hpp"

namespace breakeven::runner {

using Minute = std::chrono::sys_time<std::chrono::minutes>;

// The peak demand of each minute of the last week, in 22 KB.
class DemandHistory {
 public:
  // Raises the minute's peak. A foreseen one is no reason to keep headroom.
  void record(Minute minute, double demand, bool foreseen);
  // None for a minute with no reading.
  [[nodiscard]] std::optional<int> at(Minute minute) const;

  // Calls `visit(minute, demand, foreseen)` for each known minute from `from` to just before `to`.
  void replay(Minute from, Minute to, const auto& visit) const {
    for (Minute start = start_of(from); start < to; start += page_span) {
      const Page* page = find(start);
      if (page == nullptr) continue;
      const Minute end = std::min(to, start + page_span);
      for (Minute minute = std::max(from, start); minute < end; ++minute) {
        const int cell = page->cells[(minute - start).count()];
        if (cell != 0) visit(minute, demand_of(cell), cell % 2 == 1);
      }
    }
  }

  // Pages that changed since the last call, by their keys, which come round again after a week.
  std::vector<std::pair<std::string, Fields>> take_changed();
  void restore(const Fields& fields);

 private:
  static constexpr std::chrono::minutes page_span = 6h;
  static constexpr std::size_t page_count = 30;

  struct Page {
    Minute start;
    std::vector<std::uint16_t> cells;  // 0 is unknown; else 2 * (demand + 1) + foreseen.
    bool changed = false;
  };

  static int demand_of(int cell) { return cell / 2 - 1; }
  static Minute start_of(Minute minute);
  static std::size_t place_of(Minute start);
  [[nodiscard]] const Page* find(Minute start) const;
  Page& open(Minute start);

  std::vector<Page> pages_{page_count};
};

}  // namespace breakeven::runner

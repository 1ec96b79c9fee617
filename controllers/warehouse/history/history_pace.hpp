#pragma once

#include <optional>
#include <vector>

#include "controllers/warehouse/observation.hpp"
#include "core/backoff.hpp"

namespace breakeven::warehouse {

// How far one warehouse's history has been read, and when more is wanted: at a quarter of the time
// that is known so far, and at least every hour that it works.
class HistoryPace {
 public:
  struct Stored {
    std::optional<WallTime> read_until;  // The latest end seen.
    std::optional<WallTime> known_from;

    static void fields(auto& self, auto& field) {
      field("read_until", self.read_until);
      field("known_from", self.known_from);
    }
  };
  [[nodiscard]] const Stored& stored() const { return stored_; }
  void restore(const Stored& stored, Now now);

  void observe(const Observation& seen);
  // `within` shortens the wait, for a policy that is waiting for the result.
  [[nodiscard]] bool due(SteadyTime now, Duration within) const;
  [[nodiscard]] WallTime since(WallTime now) const;

  struct News {
    std::vector<HistoryRow> rows;  // Sorted by start.
    bool truncated = false;        // Earlier ones, which were wanted too, are missing.
  };
  // Leaves out rows that were given before, cannot be true, or are from before `created_on`.
  News take(SteadyTime asked, Now now, std::vector<HistoryRow> rows, int limit,
            WallTime created_on);
  // Returns whether this is the first failure in a row.
  bool fail(SteadyTime now, const Failure& failure);

  // History shows the work that polls see. Without the privilege it is merely empty.
  [[nodiscard]] bool informed() const;
  // Reads succeed, but have listed nothing of a long stretch of work.
  [[nodiscard]] bool silent() const { return silent_; }
  // Worth slowing a leased job for.
  [[nodiscard]] bool urgent() const;
  [[nodiscard]] SteadyTime last_asked() const { return last_asked_; }

 private:
  Stored stored_;
  SteadyTime last_asked_ = long_ago;
  Duration wait_{};
  bool worked_ = false;  // Since the last read.
  Duration unlisted_{};  // Time at work since the last new row.
  bool silent_ = false;
  Backoff backoff_{10min, 24h};
};

}  // namespace breakeven::warehouse

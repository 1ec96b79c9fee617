#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/time.hpp"
#include "daemon/store/connection.hpp"

namespace breakeven::store {

// For routine entries (holds and changes), and as many again for notices and alerts.
inline constexpr std::int64_t most_journal_entries = 500'000;

// Keeps the journal within its age and its size, a few entries at a time. Make one for each epoch.
//
// An entry's age is the time for which a leader has run since it was written. Its date cannot be
// used: after a restart, a wrong clock looks just like a long downtime.
class JournalTrimmer {
 public:
  JournalTrimmer(Connection& database, SteadyTime now, std::int64_t most = most_journal_entries);

  // True if there may be more to do at once.
  bool trim(Connection& database, SteadyTime now, Duration retention);

 private:
  // Every entry up to `id` is at least this old.
  struct Mark {
    std::int64_t id = 0;
    Duration age{};

    static void fields(auto& self, auto& field) {
      field("id", self.id);
      field("age", self.age);
    }
  };
  using CountByReason = std::map<std::string, std::int64_t>;

  bool count_new_entries(Connection& database);
  void age_marks(Connection& database, Duration elapsed, Duration retention);
  bool drop_expired(Connection& database, Duration retention);
  bool drop_excess(Connection& database, bool notable);
  bool drop_oldest(Connection& database, const std::string& condition, Values values,
                   std::int64_t limit);

  std::int64_t most_;
  SteadyTime aged_at_;
  std::vector<Mark> marks_;              // Oldest first.
  std::int64_t last_id_ = 0;             // The counts cover the entries up to this one.
  std::array<CountByReason, 2> counts_;  // Routine, then notable.
};

}  // namespace breakeven::store

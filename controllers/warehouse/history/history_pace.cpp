#include "controllers/warehouse/history/history_pace.hpp"

namespace breakeven::warehouse {
namespace {

// INFORMATION_SCHEMA keeps seven days, and refuses a range that starts earlier.
constexpr Duration history_reach = std::chrono::days{6};
constexpr Range<Duration> read_waits{1min, 1h};
// Longer than a read can be put off by its cost, and than all but the longest statements.
constexpr Duration longest_unlisted = 6h;

}  // namespace

void HistoryPace::restore(const Stored& stored, Now now) {
  stored_ = stored;
  // A daemon that keeps restarting must not keep reading.
  last_asked_ = now.steady;
  wait_ = read_waits.min;
}

void HistoryPace::observe(const Observation& seen) {
  worked_ = worked_ || seen.saw_work() || seen.elapsed == 0s;
  if (seen.saw_work()) unlisted_ += seen.elapsed;
}

bool HistoryPace::due(SteadyTime now, Duration within) const {
  return (worked_ || within < read_waits.min) &&
         now >= std::max(last_asked_ + std::min(wait_, within), backoff_.until());
}

WallTime HistoryPace::since(WallTime now) const {
  return std::clamp(stored_.read_until.value_or(WallTime{}), now - history_reach, now);
}

HistoryPace::News HistoryPace::take(SteadyTime asked, Now now, std::vector<HistoryRow> rows,
                                    int limit, WallTime created_on) {
  const WallTime after = since(now.wall_at(asked));
  const bool full = std::ssize(rows) >= limit;
  const auto listed = rows.size();
  std::erase_if(rows, [&](const HistoryRow& row) {
    return row.end <= after || row.end < row.start || row.start < created_on;
  });
  std::ranges::sort(rows, {}, &HistoryRow::start);
  const bool truncated = full && rows.size() == listed && stored_.read_until;

  backoff_.succeed();
  last_asked_ = asked;
  worked_ = false;
  if (!rows.empty()) {
    unlisted_ = {};
    stored_.read_until = std::ranges::max(rows, {}, &HistoryRow::end).end;
    stored_.known_from = stored_.known_from.value_or(rows.front().start);
  }
  silent_ = unlisted_ > longest_unlisted;
  const Duration known = stored_.known_from ? now.wall - *stored_.known_from : unlisted_;
  wait_ = read_waits.clamp(truncated ? wait_ / 2 : std::min(known / 4, 2 * wait_));
  return {std::move(rows), truncated};
}

bool HistoryPace::fail(SteadyTime now, const Failure& failure) {
  backoff_.fail(now, failure);
  return backoff_.failures() == 1;
}

bool HistoryPace::urgent() const { return !stored_.read_until || unlisted_ > longest_unlisted / 2; }

bool HistoryPace::informed() const { return stored_.read_until && unlisted_ <= longest_unlisted; }

}  // namespace breakeven::warehouse

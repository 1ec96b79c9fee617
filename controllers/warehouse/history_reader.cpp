#include "controllers/warehouse/history_reader.hpp"

namespace breakeven::warehouse {
namespace {

// INFORMATION_SCHEMA keeps seven days, and refuses a range that starts earlier.
constexpr Duration history_reach = std::chrono::days{6};

}  // namespace

NewHistory tidy_history(History history, const ReadHistory& asked, WallTime created_on) {
  std::vector<HistoryRow>& rows = history.rows;
  const bool cut_short = std::ssize(rows) >= asked.limit;
  std::erase_if(
      rows, [&](const HistoryRow& row) { return row.end < row.start || row.start < created_on; });
  const WallTime complete_since =
      cut_short && !rows.empty() ? std::ranges::min(rows, {}, &HistoryRow::end).end : asked.since;
  std::ranges::sort(rows, {}, &HistoryRow::start);
  return {std::move(rows), complete_since};
}

bool HistoryReader::due(Now now, Credits spent, bool own_warehouse) const {
  const bool in_slot = !since_ || now.wall.time_since_epoch() % 6h < 10min;
  return !reading_ && now.steady >= std::max(next_, backoff_.until()) && spent >= next_spent_ &&
         (in_slot || !own_warehouse);
}

ReadHistory HistoryReader::begin(Now now, std::string warehouse, std::string run_on) {
  reading_ = true;
  here_ = warehouse == run_on;
  return {std::move(warehouse), std::move(run_on), since(now)};
}

void HistoryReader::succeed(Now now, const History& history, Credits spent, Credits cost) {
  reading_ = false;
  backoff_.succeed();
  since_ = since(now);
  known_from_ = std::min(known_from_, now.wall);
  for (const HistoryRow& row : history.rows) {
    since_ = std::max(*since_, row.end);
    known_from_ = std::min(known_from_, row.start);
  }
  next_ = now.steady + std::clamp<Duration>((now.wall - known_from_) / 3, 10min, 3h);
  next_spent_ = spent + cost * 200;
}

bool HistoryReader::fail(Now now, const Failure& failure) {
  reading_ = false;
  backoff_.fail(now.steady, failure);
  return backoff_.failures() == 1;
}

WallTime HistoryReader::since(Now now) const {
  return std::clamp(since_.value_or(WallTime{}), now.wall - history_reach, now.wall);
}

}  // namespace breakeven::warehouse

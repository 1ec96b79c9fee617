#include "daemon/store/journal_trimmer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/decision.hpp"
#include "core/fields.hpp"
#include "daemon/store/columns.hpp"
#include "daemon/store/journal.hpp"
#include "daemon/store/schema.hpp"

namespace breakeven::store {
namespace {

// Few enough that a commit never waits long behind a trim.
constexpr std::int64_t entries_per_drop = 500;
constexpr std::int64_t entries_per_count = 5'000;

// An entry outlives the retention by at most the gap between two marks.
constexpr int marks_per_retention = 100;
constexpr const char* marks_name = "journal_ages";

// 1 for a notice or an alert, else 0.
std::string notable_sql() {
  return fmt::format("CASE WHEN tone >= {} THEN 1 ELSE 0 END", static_cast<int>(Tone::notice));
}

}  // namespace

JournalTrimmer::JournalTrimmer(Connection& database, SteadyTime now, std::int64_t most)
    : most_(most), aged_at_(now) {
  if (const auto fields = fields_from_column(meta_value(database, marks_name).value_or(""))) {
    stored::Reader{*fields}("marks", marks_);
  }
  // If someone has emptied the table, its ids have started again.
  if (!marks_.empty() && marks_.back().id > last_journal_id(database)) marks_.clear();
}

bool JournalTrimmer::trim(Connection& database, SteadyTime now, Duration retention) {
  if (count_new_entries(database)) return true;
  if (now > aged_at_) age_marks(database, now - std::exchange(aged_at_, now), retention);
  return drop_expired(database, retention) || drop_excess(database, false) ||
         drop_excess(database, true);
}

bool JournalTrimmer::count_new_entries(Connection& database) {
  const std::string sql = fmt::format(
      "SELECT reason, notable, COUNT(*), MAX(id) FROM (SELECT id, reason, {} AS notable FROM "
      "breakeven_journal WHERE id > ? ORDER BY id LIMIT ?) AS added GROUP BY reason, notable",
      notable_sql());
  std::int64_t counted = 0;
  for (const Row& row : database.rows(4, sql, {last_id_, entries_per_count})) {
    counts_.at(database.integer(row[1]))[row[0]] += database.integer(row[2]);
    counted += database.integer(row[2]);
    last_id_ = std::max(last_id_, database.integer(row[3]));
  }
  return counted == entries_per_count;
}

void JournalTrimmer::age_marks(Connection& database, Duration elapsed, Duration retention) {
  for (Mark& mark : marks_) mark.age += elapsed;
  if (marks_.empty() || marks_.back().age >= retention / marks_per_retention) {
    marks_.push_back({.id = last_id_});
  }
  while (marks_.size() > 1 && marks_[1].age >= retention) marks_.erase(marks_.begin());
  Fields fields;
  stored::Writer{fields}("marks", marks_);
  set_meta_value(database, marks_name, fields_to_column(fields));
}

bool JournalTrimmer::drop_expired(Connection& database, Duration retention) {
  return !marks_.empty() && marks_.front().age >= retention &&
         drop_oldest(database, "id <= ?", {marks_.front().id}, entries_per_drop);
}

// The reason with the most entries gives way, so a flood pushes out only its own kind.
bool JournalTrimmer::drop_excess(Connection& database, bool notable) {
  const CountByReason& counts = counts_.at(notable ? 1 : 0);
  std::int64_t excess = -most_;
  for (const auto& [reason, count] : counts) excess += count;
  if (excess <= 0) return false;
  const auto largest = std::ranges::max_element(
      counts, {}, [](const CountByReason::value_type& entry) { return entry.second; });
  return drop_oldest(database, fmt::format("reason = ? AND {} = ?", notable_sql()),
                     {largest->first, std::int64_t{notable ? 1 : 0}},
                     std::min(excess, entries_per_drop));
}

bool JournalTrimmer::drop_oldest(Connection& database, const std::string& condition, Values values,
                                 std::int64_t limit) {
  // The last entry stays, so that no id is used twice.
  const std::string sql = fmt::format(
      "DELETE FROM breakeven_journal WHERE id IN (SELECT id FROM breakeven_journal WHERE {} AND "
      "id < ? ORDER BY id LIMIT ?) RETURNING reason, {}",
      condition, notable_sql());
  values.insert(values.end(), {last_id_, limit});
  const std::vector<Row> dropped = database.rows(2, sql, values);
  for (const Row& row : dropped) --counts_.at(database.integer(row[1]))[row[0]];
  return !dropped.empty();
}

}  // namespace breakeven::store

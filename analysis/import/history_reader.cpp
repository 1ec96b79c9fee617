#include "analysis/import/history_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <tuple>

#include "analysis/import/history_row.hpp"
#include "analysis/parallel.hpp"
#include "core/job_name.hpp"
#include "core/request.hpp"
#include "core/text.hpp"

namespace breakeven::analysis {
namespace {

constexpr std::size_t longest_sample = 1'000;
constexpr std::int64_t rows_in_a_full_sheet = 1'048'575;

// A date has shown that the ones before it were read the wrong way round.
struct DatesWereDayFirst {};

auto identity_of(const Query& query) {
  return std::tie(query.arrival, query.id, query.execution, query.queued, query.size, query.cluster,
                  query.kind);
}

// Returns how many rows were there twice, as when exports overlap.
std::int64_t sort_unique(Queries& queries) {
  std::ranges::sort(queries, [](const Query& a, const Query& b) {
    return a.arrival != b.arrival ? a.arrival < b.arrival : identity_of(a) < identity_of(b);
  });
  const auto repeats = std::ranges::unique(queries, [](const Query& a, const Query& b) {
    return a.id != 0 && identity_of(a) == identity_of(b);
  });
  const std::int64_t count = std::ssize(repeats);
  queries.erase(repeats.begin(), repeats.end());
  return count;
}

class HistoryBuilder {
 public:
  explicit HistoryBuilder(const ImportOptions& options)
      : options_(options), timestamps_(options.date_order, options.zone) {}

  TableReader reader() {
    TableReader reader{.columns = history_columns,
                       .on_header = [this](const auto& present) { check_columns(present); },
                       .on_row = [this](Cells cells) { add(ExportRow(cells)); }};
    if (options_.skip_bad_rows) {
      reader.on_bad_row = [this](const std::string& why) {
        if (leave_out("could not be read") == 1) history_.notes.push_back("Left out " + why + ".");
      };
    }
    return reader;
  }

  QueryHistory finish() {
    if (!timestamps_.guessed().empty() && !timestamps_.order()) {
      throw InputError(fmt::format(
          "dates such as {:?} could be day first or month first; pass --date-order dmy or mdy",
          timestamps_.guessed()));
    }
    if (timestamps_.lacked_offset() && timestamps_.saw_offset() && !options_.zone) {
      throw InputError(
          "some times have an offset and some do not; name their zone with --timezone");
    }
    put_in_order();
    history_.rows = history_.rows_used;
    for (const auto& [reason, count] : history_.rows_left_out) history_.rows += count;
    measure_span();
    add_notes();
    return std::move(history_);
  }

 private:
  void check_columns(const std::vector<bool>& present) {
    using enum Column;
    const auto has = [&](Column column) { return present[static_cast<std::size_t>(column)]; };
    if (!has(start_time)) throw InputError("it has no START_TIME column; add that to the export");
    if (!has(execution_time) && !has(total_elapsed_time) && !has(end_time)) {
      throw InputError("it has no EXECUTION_TIME, TOTAL_ELAPSED_TIME or END_TIME column; add one");
    }
    has_sizes_ = has(warehouse_size);
    history_.has = {
        .clusters = has(cluster_number),
        .provisioning = has(queued_provisioning_time),
        .tags = has(query_tag),
        .spill = has(bytes_spilled_to_local_storage) || has(bytes_spilled_to_remote_storage),
        .scanned = has(bytes_scanned)};
  }

  std::int64_t leave_out(std::string_view reason, std::int64_t count = 1) {
    auto known = history_.rows_left_out.find(reason);
    if (known == history_.rows_left_out.end()) {
      known = history_.rows_left_out.emplace(reason, 0).first;
    }
    return known->second += count;
  }

  void add(const ExportRow& row) {
    if (++rows_seen_ > most_rows) throw InputError("it passes 200 million rows; export fewer days");
    const WallTime start = timestamps_.read(name_of(Column::start_time), row[Column::start_time]);
    if (!timestamps_.guessed().empty() && timestamps_.order() == DateOrder::day_first) {
      throw DatesWereDayFirst{};
    }
    const std::string_view size = row[Column::warehouse_size];
    const bool had_compute = has_sizes_ ? !size.empty() : row[Column::execution_time] != "0";
    if (row[Column::warehouse_name].empty() || !had_compute) {
      leave_out("used no warehouse");
    } else if (size != last_size_.first && to_upper(size) == "ADAPTIVE") {
      leave_out("ran on an adaptive warehouse");
    } else if (auto query = row.timing(start, timestamps_); !query) {
      leave_out("had not finished");
    } else {
      keep(row, *query);
    }
  }

  void keep(const ExportRow& row, Query query) {
    using enum Column;
    query.size = size_of(row);
    row.describe(query);
    // dbt's tests are SELECTs, but they are steps of a pipeline.
    if (query.kind == Kind::read && !dbt_node(row[query_text]).empty())
      query.kind = Kind::transform;
    query.actor = history_.actors.add(
        actor_name(row[user_name].substr(0, longest_name), row[role_name].substr(0, longest_name)));
    query.job =
        history_.jobs.add(job_name(row[query_text], row[query_tag], row[query_parameterized_hash]));
    if (options_.details) {
      Detail detail = row.detail();
      const std::string tag = job_name({}, row[query_tag], {});
      detail.tag = history_.tags.add(tag.empty() && !row[query_tag].empty() ? "{...}" : tag);
      detail.shape = shape_of(row, query.arrival);
      query.detail = static_cast<std::uint32_t>(history_.details.size());
      history_.details.push_back(detail);
    }
    queries_of(row).push_back(query);
  }

  Size size_of(const ExportRow& row) {
    if (!has_sizes_) {
      const std::string_view name = row[Column::warehouse_name];
      if (const auto size = options_.size_of ? options_.size_of(name) : std::nullopt) return *size;
      throw InputError("it has no WAREHOUSE_SIZE column; add that, or pass --size or --warehouses");
    }
    const std::string_view cell = row[Column::warehouse_size];
    if (cell == last_size_.first) return last_size_.second;
    const auto size = parse_size(cell);
    if (!size) row.refuse(Column::warehouse_size, "which is not a size; export it again");
    last_size_ = {std::string(cell), *size};
    return *size;
  }

  Queries& queries_of(const ExportRow& row) {
    const std::string_view name = row[Column::warehouse_name];
    if (const auto known = warehouses_.find(name); known != warehouses_.end()) return known->second;
    if (name.size() > longest_name) row.refuse(Column::warehouse_name, "which no name is");
    if (warehouses_.size() == most_warehouses) {
      throw InputError("it names more than 10,000 warehouses; export some of them");
    }
    return warehouses_[std::string(name)];
  }

  std::uint32_t shape_of(const ExportRow& row, WallTime seen) {
    const std::string_view text = row[Column::query_text];
    const std::string masked = mask_literals(text);
    const std::string_view key = text.empty() ? row[Column::query_parameterized_hash] : masked;
    if (key.empty()) return 0;
    const std::size_t hash = std::hash<std::string_view>{}(key);
    auto known = shape_ids_.find(hash);
    if (known == shape_ids_.end()) {
      if (shape_ids_.size() == Names::most) return 0;
      known = shape_ids_.emplace(hash, history_.shapes.size()).first;
      history_.shapes.emplace_back();
    }
    if (Shape& shape = history_.shapes[known->second]; seen < shape.seen) {
      const std::string_view sample = options_.keep_literals ? text : masked;
      shape = {std::string(sample.substr(0, longest_sample)), seen, traits_of(text)};
    }
    return known->second;
  }

  void put_in_order() {
    // A vector that grew would copy each deque.
    history_.warehouses.reserve(warehouses_.size());
    for (auto& [name, queries] : warehouses_)
      history_.warehouses.push_back({name, std::move(queries)});
    std::atomic<std::int64_t> repeats = 0;
    in_parallel(warehouses_.size(),
                [&](std::size_t at) { repeats += sort_unique(history_.warehouses[at].queries); });
    if (repeats > 0) leave_out("repeated another row", repeats);
    for (const WarehouseHistory& warehouse : history_.warehouses)
      history_.rows_used += std::ssize(warehouse.queries);
  }

  void measure_span() {
    if (history_.warehouses.empty()) {
      throw InputError(history_.rows == 0
                           ? "it has a header and no rows; export days on which work ran"
                           : fmt::format("none of its {} rows ran on a warehouse ({}: {})",
                                         history_.rows, history_.rows_left_out.begin()->first,
                                         history_.rows_left_out.begin()->second));
    }
    history_.from = WallTime::max();
    history_.to = WallTime::min();
    for (const WarehouseHistory& warehouse : history_.warehouses) {
      history_.from = std::min(history_.from, warehouse.queries.front().arrival);
      for (const Query& query : warehouse.queries) history_.to = std::max(history_.to, query.end());
    }
    if (history_.to - history_.from > longest_history) {
      throw InputError(fmt::format("it runs from {} to {}; export at most 400 days",
                                   format_time(history_.from), format_time(history_.to)));
    }
  }

  void add_notes() {
    const auto note = [&](bool applies, const char* text) {
      if (applies) history_.notes.emplace_back(text);
    };
    note(timestamps_.lacked_offset() && !options_.zone,
         "The times have no offset and were read as UTC; --timezone names another zone.");
    note(!timestamps_.saw_fraction() && history_.rows_used > 100,
         "The times are whole seconds, as a spreadsheet leaves them, so short gaps are inexact.");
    note(history_.rows == rows_in_a_full_sheet,
         "The file has exactly as many rows as a spreadsheet holds, so it was probably cut short.");
    note(history_.jobs.full() || history_.actors.full() || shape_ids_.size() == Names::most,
         "Past 50,000 different jobs, users or texts, statements were counted with no name.");
  }

  const ImportOptions& options_;
  TimestampReader timestamps_;
  QueryHistory history_;
  std::map<std::string, Queries, std::less<>> warehouses_;
  std::unordered_map<std::size_t, std::uint32_t> shape_ids_;
  std::pair<std::string, Size> last_size_{"X-Small", Size::xsmall};
  std::int64_t rows_seen_ = 0;
  bool has_sizes_ = false;
};

// None for a pipe.
std::optional<double> length_of(std::istream& in) {
  const std::streamoff length = in.seekg(0, std::ios::end).tellg();
  in.clear();
  if (length < 0) return std::nullopt;
  in.seekg(0);
  return static_cast<double>(length);
}

}  // namespace

QueryHistory read_history(const std::function<void(const TableReader&)>& source,
                          const ImportOptions& options) {
  HistoryBuilder builder(options);
  source(builder.reader());
  return builder.finish();
}

QueryHistory read_history(std::istream& csv, const ImportOptions& options) {
  const auto length = length_of(csv);
  const auto source = [&](TableReader reader) {
    reader.on_progress = [&](std::uint64_t bytes) {
      if (!options.progress) return;
      const double read = static_cast<double>(bytes);
      options.progress("Reading", length ? std::optional(read / *length) : std::nullopt);
    };
    read_csv(csv, reader);
  };
  try {
    return read_history(source, options);
  } catch (const DatesWereDayFirst&) {
    if (!length) throw InputError("its dates turn out to be day first; pass --date-order dmy");
    csv.clear();
    csv.seekg(0);
    ImportOptions day_first = options;
    day_first.date_order = DateOrder::day_first;
    return read_history(source, day_first);
  }
}

std::string export_query(int days) {
  std::string select = "SELECT";
  std::size_t line_start = 0;
  for (const std::string_view column : history_columns) {
    if (select.size() - line_start + column.size() > 78) {
      line_start = select.size() + 1;
      select += "\n ";
    }
    select += " " + to_lower(column) + (column == history_columns.back() ? "" : ",");
  }
  return fmt::format(
      "{}\nFROM snowflake.account_usage.query_history\n"
      "WHERE start_time >= DATEADD(day, -{}, CURRENT_TIMESTAMP())\n"
      "  AND warehouse_size IS NOT NULL",
      select, days);
}

}  // namespace breakeven::analysis

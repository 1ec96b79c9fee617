#include "analysis/advice/subject.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "core/snowflake_words.hpp"
#include "core/text.hpp"

namespace breakeven::analysis {
namespace {

std::string shell_word(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '-';
  });
  if (plain) return std::string(text);
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

// Splits each moment of a cluster equally among the statements that run on it.
class ClusterClock {
 public:
  void begin(const Query& query, std::uint32_t at, std::vector<float>& seconds) {
    run_until(query.start(), seconds);
    running_.emplace(query.end(), at, share_);
  }

  void run_until(WallTime time, std::vector<float>& seconds) {
    while (!running_.empty() && std::get<0>(running_.top()) <= time) {
      const auto [end, at, share_at_start] = running_.top();
      pass(end);
      running_.pop();
      seconds[at] = static_cast<float>(share_ - share_at_start);
    }
    pass(time);
  }

 private:
  void pass(WallTime time) {
    if (!running_.empty()) share_ += to_seconds(time - now_) / static_cast<double>(running_.size());
    now_ = time;
  }

  using Running = std::tuple<WallTime, std::uint32_t, double>;
  std::priority_queue<Running, std::vector<Running>, std::greater<>> running_;
  WallTime now_;
  double share_ = 0;  // The seconds of a statement that had run all along.
};

}  // namespace

Subject::Subject(const QueryHistory& all, const WarehouseHistory& warehouse, const Account& account,
                 const Settings& settings)
    : history(all),
      queries(warehouse.queries),
      today(today_of(all, warehouse, account, settings.rates)),
      workload(all, warehouse.queries, today),
      as_configured(what_if([](sim::WarehouseSpec& spec) { spec.timeline_step = 24h; })) {
  hour_value = listed_settings(settings, warehouse.name)
                   .hour_value.value_or(
                       default_hour_value(spec().size, settings.rates.per_node(spec().hardware)));
  share_out_bill();
  everything = select([](const Query&) { return true; });
}

void Subject::share_out_bill() {
  shares_.resize(queries.size());
  std::map<int, ClusterClock> clusters;
  for (const std::uint32_t at : order_of_start(queries)) {
    clusters[queries[at].cluster].begin(queries[at], at, shares_);
  }
  for (auto& [number, cluster] : clusters) cluster.run_until(history.to, shares_);
  // A millisecond each, so that statements of no length still share the bill.
  for (std::size_t at = 0; at < queries.size(); ++at) {
    shares_[at] = std::max(shares_[at], 0.001F) * static_cast<float>(nodes_of(queries[at].size));
  }
  const double whole = std::accumulate(shares_.begin(), shares_.end(), 0.0);
  for (float& share : shares_) share = static_cast<float>(share / whole);
}

bool Subject::matters(Credits credits) const {
  return credits >= Credits(1) && daily(credits) >= Credits(0.25) && credits >= bill() * 0.05;
}

std::vector<Group> Subject::group_by(const Key& key) const {
  std::vector<Group> groups;
  std::unordered_map<std::uint64_t, std::size_t> places;
  std::size_t at = 0;
  for (const Query& query : queries) {
    const float share = shares_[at++];
    const auto own = key(query);
    if (!own) continue;
    const auto [place, is_new] = places.try_emplace(*own, groups.size());
    Group& group = is_new ? groups.emplace_back(Group{.key = *own}) : groups[place->second];
    group.queries.push_back(&query);
    group.credits += bill() * share;
    group.execution += query.execution;
  }
  std::ranges::stable_sort(groups, std::greater{}, &Group::credits);
  return groups;
}

Group Subject::select(const std::function<bool(const Query&)>& wanted) const {
  auto groups = group_by([&](const Query& query) {
    return wanted(query) ? std::optional<std::uint64_t>(0) : std::nullopt;
  });
  return groups.empty() ? Group{} : std::move(groups.front());
}

std::uint64_t Subject::identity(const Query& query) const {
  if (detail(query).shape != 0) return std::uint64_t{detail(query).shape} * 3;
  return query.job != 0 ? std::uint64_t{query.job} * 3 + 1 : std::uint64_t{query.actor} * 3 + 2;
}

TrialResult Subject::what_if(const std::function<void(sim::WarehouseSpec&)>& change) const {
  Trial trial{.spec = spec(), .resizes = today.resizes};
  change(trial.spec);
  if (trial.spec.size != spec().size) trial.resizes = {};
  trial.spec.clusters->max = std::min(trial.spec.clusters->max, cluster_cap(trial.spec.size));
  return workload.run(trial);
}

Finding Subject::finding(std::string_view code, std::string title) const {
  return {.code = code, .subject = spec().name, .title = std::move(title)};
}

std::string Subject::job_of(const Query& query) const {
  const std::string& job = history.jobs[query.job];
  return job.starts_with("hash:") ? "" : job;
}

std::string Subject::name_of(const Query& query) const {
  if (std::string job = job_of(query); !job.empty()) return job;
  const std::string_view user = user_of(history.actors[query.actor]);
  return user.empty() ? "an unnamed statement" : fmt::format("a statement by {}", user);
}

void Subject::add_sample(Finding& finding, const Query& query) const {
  const std::string& text = history.shapes[detail(query).shape].text;
  if (!text.empty()) finding.statements.push_back(text);
}

Snippet Subject::alter(std::string_view properties) const {
  return {"sql", fmt::format("ALTER WAREHOUSE {} SET {};", quote_name(spec().name), properties)};
}

Snippet Subject::lease(const Query& query, Size size) const {
  const std::string job = job_of(query);
  return {"sh", fmt::format("breakeven exec --target {} --job {} --size {} -- COMMAND",
                            shell_word(spec().name), job.empty() ? "NAME" : shell_word(job),
                            breakeven::name_of(size))};
}

std::string as_sql_comment(std::string_view text) {
  std::string comment = "-- ";
  for (const char c : text) {
    comment += c == '\n' ? std::string("\n-- ")
                         : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return comment;
}

std::string size_sql(Size size) {
  return "WAREHOUSE_SIZE = " + quote_text(to_upper(name_of(size)));
}

std::string create_warehouse_sql(const sim::WarehouseSpec& spec) {
  std::string sql =
      fmt::format("CREATE WAREHOUSE {} {}\n  AUTO_SUSPEND = {} INITIALLY_SUSPENDED = TRUE",
                  quote_name(spec.name), size_sql(spec.size), spec.auto_suspend / 1s);
  if (spec.clusters->max > 1) sql += fmt::format(" MAX_CLUSTER_COUNT = {}", spec.clusters->max);
  // A new warehouse would otherwise be Gen2, at another price than the one compared.
  if (spec.hardware == Hardware::gen1) sql += "\n  GENERATION = '1'";
  return sql + ";";
}

}  // namespace breakeven::analysis

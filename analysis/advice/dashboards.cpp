#include <fmt/format.h>

#include <unordered_set>

#include "analysis/advice/checks.hpp"
#include "analysis/wording.hpp"
#include "core/snowflake_words.hpp"

namespace breakeven::analysis {
namespace {

constexpr double least_daily_runs = 50;
constexpr std::size_t samples_shown = 3;

// Repeated reads that share a fault.
struct Tally {
  std::vector<const Group*> groups;
  Credits credits;
  std::int64_t runs = 0;

  void add(const Group& group) {
    groups.push_back(&group);
    credits += group.credits;
    runs += group.count();
  }
};

std::int64_t distinct_texts(const Subject& subject, const Group& runs) {
  std::unordered_set<std::uint32_t> texts;
  for (const Query* query : runs.queries) texts.insert(subject.detail(*query).variant);
  return std::ssize(texts);
}

double mean_scan(const Subject& subject, const Group& runs) {
  return runs.mean([&](const Query& query) { return subject.detail(query).scanned_bytes; });
}

// A lookup by key changes its literal too, but no cache could serve it.
bool misses_cache(const Subject& subject, const Group& runs) {
  const Shape& shape = subject.history.shapes[runs.key];
  if (shape.traits.reads_clock) return true;
  const bool refreshes = static_cast<double>(runs.count()) >= 500 * subject.history.days() &&
                         runs.mean_execution() >= 500ms;
  return (shape.traits.time_literal || shape.traits.aggregates || refreshes) &&
         distinct_texts(subject, runs) * 2 >= runs.count();
}

bool wants_summary(const Subject& subject, const Group& runs) {
  const double rows = runs.mean([&](const Query& query) { return subject.detail(query).rows; });
  return subject.history.shapes[runs.key].traits.aggregates && rows <= 10'000 &&
         mean_scan(subject, runs) >= 1e9;
}

Finding finding_on(const Subject& subject, const Tally& tally, std::string_view code,
                   std::string title) {
  Finding finding = subject.finding(code, std::move(title));
  for (std::size_t i = 0; i < std::min(samples_shown, tally.groups.size()); ++i) {
    subject.add_sample(finding, *tally.groups[i]->queries.front());
  }
  finding.at_stake = subject.daily(tally.credits);
  const double daily_runs = static_cast<double>(tally.runs) / subject.history.days();
  finding.evidence = {fmt::format("{} ran {} times a day in all.",
                                  counted(std::ssize(tally.groups), "dashboard statement"),
                                  figure(daily_runs))};
  finding.arithmetic =
      fmt::format("{} runs a day x {:.4f} credits = {} credits a day.", figure(daily_runs),
                  finding.at_stake.value() / daily_runs, figure(finding.at_stake));
  return finding;
}

Finding cache_finding(const Subject& subject, const Tally& tally) {
  Finding finding =
      finding_on(subject, tally, "cache_misses", "Dashboard queries miss the result cache");
  const Group& first = *tally.groups.front();
  finding.evidence.push_back(
      subject.history.shapes[first.key].traits.reads_clock
          ? "The most costly reads the clock, and Snowflake never reuses such a result."
          : fmt::format("The most costly came as {} in {}: only its literals changed.",
                        counted(distinct_texts(subject, first), "different text"),
                        counted(first.count(), "run")));
  finding.fix =
      "Only identical text over unchanged tables is served from the cache. In the BI tool, round "
      "the changing value to the freshness that is needed, or leave it out.";
  finding.snippets = {{"sql",
                       "-- The same text all day, in place of a timestamp or CURRENT_TIMESTAMP():\n"
                       "WHERE <time_column> >= DATEADD(day, -7, CURRENT_DATE())"}};
  return finding;
}

Finding summary_finding(const Subject& subject, const Tally& tally) {
  Finding finding =
      finding_on(subject, tally, "summary_table", "Dashboard queries sum the same rows again");
  const Group& first = *tally.groups.front();
  finding.evidence.push_back(fmt::format("The most costly scans {} on each of {}.",
                                         describe_bytes(mean_scan(subject, first)),
                                         counted(first.count(), "run")));
  finding.fix = "Keep the sums in a table, and point the dashboard at it.";
  finding.snippets = {
      {"sql", fmt::format("CREATE DYNAMIC TABLE <summary> TARGET_LAG = '1 hour' WAREHOUSE = {} AS\n"
                          "-- This query, grouped by the columns that it filters on:\n{}\n<query>;",
                          quote_name(subject.spec().name),
                          as_sql_comment(subject.history.shapes[first.key].text))}};
  return finding;
}

}  // namespace

void check_dashboards(const Subject& subject, Findings& findings) {
  const std::vector<Group> shapes = subject.group_by([&](const Query& query) {
    const std::uint64_t shape = subject.detail(query).shape;
    return query.kind == Kind::read && shape != 0 ? std::optional(shape) : std::nullopt;
  });
  Tally missing;
  Tally summing;
  for (const Group& runs : shapes) {
    if (static_cast<double>(runs.count()) <
        least_daily_runs * std::max(subject.history.days(), 1.0)) {
      continue;
    }
    if (misses_cache(subject, runs)) missing.add(runs);
    if (wants_summary(subject, runs)) summing.add(runs);
  }
  if (subject.matters(missing.credits)) findings.push_back(cache_finding(subject, missing));
  if (subject.matters(summing.credits)) findings.push_back(summary_finding(subject, summing));
}

}  // namespace breakeven::analysis

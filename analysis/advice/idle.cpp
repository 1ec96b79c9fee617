#include <fmt/format.h>

#include "analysis/advice/checks.hpp"
#include "analysis/wording.hpp"
#include "core/snowflake_words.hpp"

namespace breakeven::analysis {
namespace {

constexpr Duration longest_cadence = 1h;

// None unless these runs alone would keep the warehouse up for nearly all of the history.
std::optional<Duration> period_of(const Group& runs, const Subject& subject) {
  const Duration auto_suspend = subject.spec().auto_suspend;
  const Duration awake = auto_suspend > 0s ? auto_suspend : longest_cadence;
  const Duration span = subject.history.to - subject.history.from;
  if (span < 12h || runs.execution > span / 4) return std::nullopt;
  std::vector<Duration> periods;
  Duration covered{};
  WallTime began = runs.queries.front()->arrival;
  for (const Query* query : runs.queries) {
    if (query->arrival - began < 10s) continue;
    periods.push_back(query->arrival - std::exchange(began, query->arrival));
    covered += std::min<Duration>(periods.back(), awake + query->execution);
  }
  if (covered < span * 9 / 10) return std::nullopt;
  const Duration period = quantile(std::move(periods), 0.5);
  return period < awake ? std::optional(period) : std::nullopt;
}

// Dashboards and people gain from a warm cache; pipelines do not.
Duration suitable_auto_suspend(const Subject& subject) {
  const Group reads = subject.select([](const Query& query) { return query.kind == Kind::read; });
  return reads.execution * 2 > subject.everything.execution ? 5min : 1min;
}

std::string describe_auto_suspend(Duration span) {
  return span == 0s ? "AUTO_SUSPEND is off" : fmt::format("AUTO_SUSPEND is {}", span / 1s);
}

std::string describe_idle(const Subject& subject) {
  return fmt::format("It was up for {} of the time, and {} of its credits were spent idle.",
                     percent(std::min(1.0, to_seconds(subject.as_configured.totals.uptime) /
                                               (subject.history.days() * 86400))),
                     percent(subject.as_configured.totals.idle_credits / subject.bill()));
}

// The bill with the tasks on the smallest warehouse that keeps up with them, and the rest
// suspending after a minute. Reads move only if there is no task.
void move_cadence(const Subject& subject, const std::vector<Cadence>& cadences, Finding& finding) {
  std::vector<std::uint64_t> moved;
  for (const Cadence& cadence : cadences) {
    if (cadence.reads() == cadences.front().reads()) moved.push_back(cadence.runs.key);
  }
  if (const auto reads = std::ssize(cadences) - std::ssize(moved); reads > 0) {
    finding.evidence.push_back(
        fmt::format("It is also kept up by {} on a timer, which must move or hit the result cache.",
                    counted(reads, "SELECT")));
  }
  std::ranges::sort(moved);
  const auto moves = [&](const Query& query) {
    return std::ranges::binary_search(moved, subject.identity(query));
  };
  Trial rest{subject.spec(), subject.today.resizes};
  rest.spec.auto_suspend = 1min;
  rest.includes = std::not_fn(moves);
  Trial tasks{.spec = {.name = subject.spec().name + "_TASKS",
                       .auto_suspend = 1min,
                       .rates = subject.spec().rates},
              .includes = moves};
  TrialResult apart = subject.workload.run(tasks);
  while (apart.totals.latency.percentile(0.95) > cadences.front().period / 2 &&
         tasks.spec.size < subject.spec().size) {
    tasks.spec.size = size_at(index_of(tasks.spec.size) + 1);
    apart = subject.workload.run(tasks);
  }
  const Credits after = subject.workload.run(rest).totals.credits + apart.totals.credits;
  finding.daily_saving = subject.daily(subject.bill() - after);
  finding.fix = fmt::format(
      "Run what recurs less often, or on its own {}, where a statement takes about {}. Then let "
      "this one suspend.",
      name_of(tasks.spec.size), describe_wait(apart.totals.latency.mean()));
  finding.snippets = {
      {"sql", fmt::format("{}\nALTER TASK <task> SET WAREHOUSE = {};\n{}",
                          create_warehouse_sql(tasks.spec), quote_name(tasks.spec.name),
                          subject.alter("AUTO_SUSPEND = 60").text)}};
}

void shorten_auto_suspend(const Subject& subject, Duration to, Finding& finding) {
  const TrialResult after = subject.what_if([&](auto& spec) { spec.auto_suspend = to; });
  finding.daily_saving = subject.daily(subject.bill() - after.totals.credits);
  finding.fix = "Shorten AUTO_SUSPEND, or list the warehouse in breakeven's config.";
  finding.snippets = {subject.alter(fmt::format("AUTO_SUSPEND = {}", to / 1s))};
}

bool check_never_suspends(const Subject& subject, Findings& findings) {
  const sim::WarehouseTotals& totals = subject.as_configured.totals;
  const sim::WarehouseSpec& spec = subject.spec();
  const Duration span = subject.history.to - subject.history.from;
  if (span < 12h || totals.uptime < span * 95 / 100) return false;
  const std::vector<Cadence> cadences = cadences_of(subject);
  const bool sparse_task =
      !cadences.empty() && cadences.front().period > 90s && !cadences.front().reads();
  if (!sparse_task && totals.idle_credits < subject.bill() * 0.25) return false;

  Finding finding = subject.finding("never_suspends", "It never suspends");
  if (cadences.empty()) {
    finding.evidence.push_back(describe_auto_suspend(spec.auto_suspend) + ".");
    shorten_auto_suspend(subject, 1min, finding);
  } else {
    const Cadence& first = cadences.front();
    const Query& sample = *first.runs.queries.front();
    finding.title =
        fmt::format("Work every {} keeps it up all day", describe_duration(first.period));
    finding.evidence.push_back(fmt::format("All day, {} runs about every {} for {}, and {}.",
                                           subject.name_of(sample), describe_duration(first.period),
                                           describe_wait(first.runs.mean_execution()),
                                           describe_auto_suspend(spec.auto_suspend)));
    subject.add_sample(finding, sample);
    move_cadence(subject, cadences, finding);
  }
  if (!sparse_task && !subject.matters(*finding.daily_saving * subject.history.days()))
    return false;
  finding.evidence.push_back(describe_idle(subject));
  const CreditsPerHour rate = subject.today.cluster_rate() * spec.clusters->min;
  finding.at_stake = rate * 24h;
  finding.arithmetic = fmt::format("24 h x {} credits an hour = {} credits a day.",
                                   figure(rate.value()), figure(finding.at_stake));
  findings.push_back(std::move(finding));
  return true;
}

}  // namespace

std::vector<Cadence> cadences_of(const Subject& subject) {
  std::vector<Cadence> cadences;
  for (Group& runs :
       subject.group_by([&](const Query& query) { return subject.identity(query); })) {
    if (const auto period = period_of(runs, subject))
      cadences.push_back({std::move(runs), *period});
  }
  std::ranges::stable_sort(cadences, std::greater{}, [](const Cadence& cadence) {
    return std::pair(!cadence.reads(), cadence.period);
  });
  return cadences;
}

void check_idle(const Subject& subject, Findings& findings) {
  if (check_never_suspends(subject, findings)) return;
  const Duration now = subject.spec().auto_suspend;
  const Duration suitable = suitable_auto_suspend(subject);
  if (now > 0s && now <= 2 * suitable) return;

  Finding finding = subject.finding("long_auto_suspend", "It idles for long before it suspends");
  shorten_auto_suspend(subject, suitable, finding);
  finding.at_stake = *finding.daily_saving;
  const Credits saved = finding.at_stake * subject.history.days();
  if (!subject.matters(saved) || saved < subject.bill() * 0.15) return;
  finding.evidence = {describe_auto_suspend(now) + ".", describe_idle(subject)};
  finding.arithmetic = fmt::format(
      "{} credits a day now - {} at {} s = {}.", figure(subject.daily(subject.bill())),
      figure(subject.daily(subject.bill() - saved)), suitable / 1s, figure(finding.at_stake));
  findings.push_back(std::move(finding));
}

}  // namespace breakeven::analysis

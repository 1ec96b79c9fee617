#include <fmt/format.h>

#include <map>

#include "analysis/advice/checks.hpp"
#include "analysis/advice/forecast.hpp"
#include "analysis/wording.hpp"
#include "core/snowflake_words.hpp"
#include "core/text.hpp"

namespace breakeven::analysis {
namespace {

// History can show an abort with no export to say whose it was.
constexpr std::string_view unnamed_monitor = "A resource monitor";

// Snowflake takes only whole credits.
std::string quota_sql(Credits credits) {
  return fmt::format("CREDIT_QUOTA = {:.0f}", std::max(std::ceil(credits.value()), 1.0));
}

// TRIGGERS replaces the whole set, so the notices are given again.
std::string triggers_sql(const std::vector<int>& notify_at, int suspend_at) {
  std::string sql = "TRIGGERS";
  for (const int at : notify_at.empty() ? std::vector{75, 90} : notify_at) {
    sql += fmt::format(" ON {} PERCENT DO NOTIFY", at);
  }
  return sql + fmt::format("\n  ON {} PERCENT DO SUSPEND", suspend_at);
}

Finding monitor_finding(std::string_view code, const KnownMonitor& monitor, std::string title,
                        const Subjects& covered) {
  return {.code = code,
          .subject = monitor.name,
          .title = std::move(title),
          .arithmetic =
              fmt::format("It can stop {}, with a spend of {} credits a day.",
                          counted(std::ssize(covered), "warehouse"), figure(daily_spend(covered))),
          .stake = Stake::daily_exposure,
          .at_stake = daily_spend(covered)};
}

void check_abort(const KnownMonitor& monitor, const Subjects& covered, Findings& findings) {
  std::int64_t aborted = 0;
  for (const Subject* subject : covered) {
    aborted +=
        subject->select([&](const Query& q) { return subject->detail(q).aborted_by_monitor; })
            .count();
  }
  // An abort well above a plain suspension is a backstop, and seldom reached.
  const bool aborts_first =
      monitor.abort_at && (!monitor.suspend_at || *monitor.abort_at <= *monitor.suspend_at);
  if (!aborts_first && aborted == 0) return;

  Finding finding =
      monitor_finding("monitor_aborts", monitor, "The monitor aborts running statements", covered);
  if (aborts_first) {
    finding.evidence.push_back(fmt::format(
        "It uses SUSPEND_IMMEDIATE at {}%, which would kill a load halfway.", *monitor.abort_at));
  }
  if (aborted > 0) {
    finding.evidence.push_back(fmt::format("It aborted {}.", counted(aborted, "statement")));
  }
  finding.fix = "SUSPEND lets running statements finish. A breakeven budget aborts nothing.";
  finding.snippets = {
      {"sql", fmt::format("ALTER RESOURCE MONITOR {}\n  {};",
                          monitor.name == unnamed_monitor ? "<monitor>" : quote_name(monitor.name),
                          triggers_sql(monitor.notify_at, monitor.suspend_at.value_or(
                                                              monitor.abort_at.value_or(100))))}};
  findings.push_back(std::move(finding));
}

bool mostly_reads(const Subject* subject) {
  const Group reads = subject->select([](const Query& query) { return query.kind == Kind::read; });
  return reads.execution * 2 > subject->everything.execution;
}

void check_shared(const KnownMonitor& monitor, const Subjects& covered, Findings& findings) {
  const bool only_notifies = monitor.quota && !monitor.suspend_at && !monitor.abort_at;
  const auto readers = std::ranges::count_if(covered, mostly_reads);
  if (monitor.account_level || only_notifies || readers == 0 || readers == std::ssize(covered))
    return;

  Finding finding = monitor_finding("monitor_shared", monitor,
                                    "One monitor covers both BI and pipelines", covered);
  std::vector<std::string> sql;
  for (const Subject* subject : covered) {
    const std::string& name = subject->spec().name;
    const Credits daily = subject->daily(subject->bill());
    finding.evidence.push_back(fmt::format("{} serves {}, for {} credits a day.", name,
                                           mostly_reads(subject) ? "BI" : "pipelines",
                                           figure(daily)));
    const std::string own = quote_name(name + "_MONITOR");
    sql.push_back(fmt::format("CREATE RESOURCE MONITOR {} WITH {}\n  {};\n{}", own,
                              quota_sql(daily * 31 * quota_headroom), triggers_sql({}, 100),
                              subject->alter("RESOURCE_MONITOR = " + own).text));
  }
  finding.fix = "A busy month of dashboards would stop the pipelines. Give each its own monitor.";
  finding.snippets = {{"sql", fmt::format("{}", fmt::join(sql, "\n\n"))}};
  findings.push_back(std::move(finding));
}

void check_quota(const KnownMonitor& monitor, const Subjects& covered, Findings& findings) {
  static const std::map<std::string, double, std::less<>> period_days{
      {"DAILY", 1}, {"WEEKLY", 7}, {"MONTHLY", 30.4}, {"YEARLY", 365}};
  const auto period = period_days.find(monitor.frequency);
  const auto forecast = forecast_of(covered);
  if (!monitor.quota || period == period_days.end() || !forecast) return;
  const Credits expected = forecast->quarter * (period->second / days_in_quarter);
  if (expected <= *monitor.quota) return;

  Finding finding =
      monitor_finding("quota_too_low", monitor, "The trend passes the quota", covered);
  finding.evidence = {fmt::format("Its {} quota is {} credits, and the next quarter's trend is {}.",
                                  to_lower(monitor.frequency), figure(*monitor.quota),
                                  figure(expected))};
  finding.arithmetic = forecast->arithmetic;
  finding.fix = "Raise the quota, or cut the spend first.";
  finding.snippets = {
      {"sql", fmt::format("ALTER RESOURCE MONITOR {} SET {};", quote_name(monitor.name),
                          quota_sql(expected * quota_headroom))}};
  findings.push_back(std::move(finding));
}

}  // namespace

void check_monitors(const Subjects& subjects, const Account& account, Findings& findings) {
  std::map<std::string, KnownMonitor> monitors;
  for (const KnownMonitor& monitor : account.monitors) monitors[monitor.name] = monitor;
  const bool has_account_monitor =
      std::ranges::any_of(account.monitors, &KnownMonitor::account_level);
  const auto monitor_of = [&](const Subject* subject) {
    const std::string& name = subject->today.known.resource_monitor;
    return name.empty() && !has_account_monitor ? std::string(unnamed_monitor) : name;
  };
  for (const Subject* subject : subjects) {
    const std::string name = monitor_of(subject);
    if (!name.empty()) monitors.try_emplace(name, KnownMonitor{.name = name});
  }

  for (const auto& entry : monitors) {
    const KnownMonitor& monitor = entry.second;
    Subjects covered;
    std::ranges::copy_if(subjects, std::back_inserter(covered), [&](const Subject* subject) {
      return monitor.account_level || monitor_of(subject) == monitor.name;
    });
    if (covered.empty()) continue;
    check_abort(monitor, covered, findings);
    if (monitor.name == unnamed_monitor) continue;
    check_shared(monitor, covered, findings);
    check_quota(monitor, covered, findings);
  }
}

}  // namespace breakeven::analysis

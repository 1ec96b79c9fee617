#include "controllers/warehouse/policies/work_replay.hpp"

#include <queue>

#include "controllers/warehouse/observation.hpp"
#include "core/measured.hpp"

namespace breakeven::warehouse {

WorkReplay::WorkReplay(std::span<const Statement> statements, std::vector<Statement>& recent,
                       const Scaling& scaling, const Terms& terms, Duration idle_hold)
    : statements_(statements),
      scaling_(scaling),
      terms_(terms),
      hold_(terms.auto_suspend > 0s ? terms.auto_suspend : 24h) {
  constexpr std::ptrdiff_t most_recent = 200;
  if (terms.never_suspended == nullptr) hold_ = std::min(hold_, idle_hold + terms.poll_interval);
  // At a smaller size they might have taken twice as long.
  std::ranges::copy_if(recent, std::back_inserter(earlier_), [&](const Statement& one) {
    return one.end + (one.end - one.start) + billing_minimum + hold_ > statements.front().start;
  });
  std::ranges::merge(earlier_, statements, std::back_inserter(all_), {}, &Statement::start,
                     &Statement::start);
  recent.assign(all_.end() - std::min(std::ssize(all_), most_recent), all_.end());
}

ReplayedWork WorkReplay::at(Size size) const {
  const ReplayedWork before = replay(earlier_, size);
  const ReplayedWork after = replay(all_, size);
  return {after.credits - before.credits, after.latency - before.latency};
}

Duration WorkReplay::allowed(const ReplayedWork& usual) const {
  const double share = terms_.max_slowdown.value_or(Real{}).value();
  return std::max(std::ssize(statements_) * least_statement_allowance,
                  from_seconds(share * to_seconds(usual.latency)));
}

ReplayedWork WorkReplay::replay(std::span<const Statement> statements, Size size) const {
  constexpr double minimum = to_seconds(billing_minimum);
  constexpr double no_more = 1e300;
  const CountRange clusters{terms_.cluster_range.min,
                            std::min(terms_.cluster_range.max, cluster_cap(size))};
  const auto arrival = [&](std::size_t i) {
    return i < statements.size() ? to_seconds(statements[i].start - statements.front().start)
                                 : no_more;
  };
  // All running statements progress at one pace, so each ends when `progress` reaches its mark.
  std::priority_queue<double, std::vector<double>, std::greater<>> marks;
  std::size_t arrived = 0;
  std::size_t started = 0;
  double now = 0;
  double progress = 0;
  double paid_until = -1;
  double billed = 0;  // Cluster seconds.
  double latency = 0;
  while (arrived < statements.size() || !marks.empty()) {
    const int running = static_cast<int>(marks.size());
    if (running == 0) {
      const double next = arrival(arrived);
      const double stays_until = arrived == 0 ? now : std::max(paid_until, now + to_seconds(hold_));
      billed += (std::min(next, stays_until) - now) * clusters.min;
      if (next >= stays_until) paid_until = next + minimum;
      now = next;
      ++arrived;
    } else {
      const int in_use = std::max(clusters.min, (running + cluster_slots - 1) / cluster_slots);
      const double slowing = 1 + slowing_per_statement * std::max(0.0, 1.0 * running / in_use - 1);
      const double first_end = now + (marks.top() - progress) * slowing;
      const double next = std::min(first_end, arrival(arrived));
      billed += (next - now) * in_use;
      latency += (next - now) * static_cast<double>(running + arrived - started);
      progress += (next - now) / slowing;
      now = next;
      next == first_end ? marks.pop() : void(++arrived);
    }
    for (; started < arrived && std::ssize(marks) < cluster_slots * clusters.max; ++started) {
      const Statement& statement = statements[started];
      marks.push(progress + scaling_.seconds_at(statement.alone, statement.size, size));
    }
  }
  billed += std::max(0.0, paid_until - now) * clusters.min;
  return {terms_.rate(size) * from_seconds(billed), from_seconds(latency)};
}

}  // namespace breakeven::warehouse

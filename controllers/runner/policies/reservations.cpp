#include "controllers/runner/policies/reservations.hpp"

#include "core/reasons/runner.hpp"

namespace breakeven::runner {

// Once a job runs, its tasks cannot be told from the rest, which are taken to be the least load
// seen since just before it began.
void Reservations::observe(const std::list<Lease>& leases, const Load& load) {
  const bool running = std::ranges::any_of(
      leases, [](const Lease& lease) { return lease.granted && lease.terms.tasks > 0; });
  other_load_ = running ? std::min(other_load_, load.certain) : load.certain;
}

std::optional<Proposal<int>> Reservations::propose(const std::list<Lease>& leases, int current,
                                                   const RunnerSettings& settings) const {
  std::int64_t tasks = 0;
  std::int64_t renewed_tasks = 0;
  for (const Lease& lease : leases) {
    tasks += lease.terms.tasks.value_or(0);
    if (!lease.overdue) renewed_tasks += lease.terms.tasks.value_or(0);
  }
  if (tasks == 0) return {};
  const auto count_for = [&](std::int64_t reserved) {
    return reserved == 0 ? 0 : instances_for(static_cast<double>(reserved) + other_load_, settings);
  };
  // An overdue lease keeps instances, but adds none.
  const int count = std::max(count_for(renewed_tasks), std::min(current, count_for(tasks)));
  return Proposal<int>{
      count,
      {&reason::tasks_reserved,
       {{"tasks", tasks}, {"others", std::lround(other_load_)}, {"count", count}}}};
}

}  // namespace breakeven::runner

// A lease on a runner reserves task slots, and keeps scale-ins and their pauses away.
#include "controllers/runner/runner.hpp"
#include "core/reasons/runner.hpp"

namespace breakeven {

std::optional<runner::Proposal> Runner::reserved() const {
  std::int64_t tasks = 0;
  for (const Lease& lease : leases()) tasks += lease.terms.tasks.value_or(0);
  if (tasks == 0) return {};
  const int count =
      runner::instances_for(static_cast<double>(tasks) + load_beside_leases_, settings_);
  return runner::Proposal{
      count,
      {&reason::tasks_reserved,
       {{"tasks", tasks}, {"others", std::lround(load_beside_leases_)}, {"count", count}}}};
}

// Once a job runs, its tasks cannot be told from the rest, which are taken to be the least load
// seen since just before it began.
void Runner::plan_leases() {
  if (!load_) return;
  const bool running = std::ranges::any_of(
      leases(), [](const Lease& lease) { return lease.granted && lease.terms.tasks > 0; });
  load_beside_leases_ = running ? std::min(load_beside_leases_, load_->certain) : load_->certain;
}

// An instance takes minutes to start, so a caller waits only until it has been asked for.
void Runner::answer_leases(Tick& tick) {
  if (leases().empty() || !fresh(tick.now.steady)) return;
  if (writing() || scale_in_ || (pause_ && pause_->resumed == never)) return;
  const int count = reserved().value_or(runner::Proposal{}).count;
  const bool ready = pool_.ready() >= count && !paused_by_others();
  for (Lease& lease : held_leases()) {
    if (lease.granted && (lease.ready || !ready)) continue;
    lease.why = {ready ? &reason::runner_lease_ready : &reason::runner_lease_early,
                 {{"job", lease.terms.job},
                  {"tasks", lease.terms.tasks.value_or(0)},
                  {"ready", paused_by_others() ? 0 : pool_.ready()},
                  {"count", count},
                  {"delay", settings_.start_delay}}};
    note(tick, lease.why);
    if (lease.granted) {
      lease.ready = true;
      save_lease(tick, lease);
    } else {
      grant(tick, lease, ready);
    }
  }
}

}  // namespace breakeven

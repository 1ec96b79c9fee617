#include "controllers/runner/grants.hpp"

#include "core/reasons/runner.hpp"

namespace breakeven::runner {

void grant_leases(Tick& tick, Leases& leases, Journal& journal, const Situation& situation,
                  int reserved) {
  if (!situation.readable || situation.writing || situation.scaling_in) return;
  const int instances = situation.paused_by_others() ? 0 : situation.pool.ready();
  const bool ready = instances >= reserved && !situation.paused_by_others();
  for (Lease& lease : leases.all()) {
    if (lease.granted && (lease.ready || !ready)) continue;
    lease.why = {ready ? &reason::runner_lease_ready : &reason::runner_lease_early,
                 {{"job", lease.terms.job},
                  {"tasks", lease.terms.tasks.value_or(0)},
                  {"ready", instances},
                  {"count", reserved},
                  {"delay", situation.settings.start_delay}}};
    journal.log(tick, lease.why);
    if (lease.granted) {
      lease.ready = true;
      leases.save(tick, lease);
    } else {
      leases.grant(tick, lease, ready);
    }
  }
}

}  // namespace breakeven::runner

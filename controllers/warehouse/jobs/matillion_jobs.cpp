#include "controllers/warehouse/jobs/matillion_jobs.hpp"

#include <algorithm>

namespace breakeven::warehouse {

void MatillionJobs::follow(Tick& tick, Leases& leases, std::span<const ActiveJob> jobs,
                           std::span<const std::string> names) {
  std::set<std::string> active;
  for (const ActiveJob& job : jobs) {
    if (std::ranges::count(names, job.name) == 0 || active.size() >= most_leases_per_target)
      continue;
    const std::string id = leases.own_id(job.id);
    active.insert(id);
    if (Lease* lease = leases.find(id)) {
      leases.extend(tick, *lease);
    } else if (!active_.contains(id)) {
      // One that reached max_lease, or that an operator ended, is not taken again.
      leases.add_own(tick, Lease::Origin::matillion, job.id, {.job = job.name, .ttl = 5min});
    }
  }
  for (auto next = leases.all().begin(); next != leases.all().end();) {
    Lease& lease = *next++;
    if (lease.origin == Lease::Origin::matillion && !active.contains(lease.id))
      leases.release(tick, lease, true);
  }
  active_ = std::move(active);
}

}  // namespace breakeven::warehouse

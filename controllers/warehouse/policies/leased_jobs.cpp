#include "controllers/warehouse/policies/leased_jobs.hpp"

#include <algorithm>

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

// A pipeline's next job usually asks within this time.
constexpr Duration lease_linger = 10s;

const Lease* largest_of(const std::list<Lease>& leases) {
  return leases.empty() ? nullptr : &*std::ranges::max_element(leases, {}, &Lease::size);
}

Proposed<int> clusters_for(const Lease& lease, const Observation& seen, const Terms& terms) {
  if (!terms.expected_concurrency || !lease.heavy) return std::nullopt;
  int clusters = (*terms.expected_concurrency + cluster_slots - 1) / cluster_slots;
  if (lease.overdue && seen.cluster_range) clusters = std::min(clusters, seen.cluster_range->min);
  return Proposal<int>{clusters,
                       {&reason::lease_clusters,
                        {{"job", lease.terms.job},
                         {"statements", *terms.expected_concurrency},
                         {"clusters", clusters}}}};
}

}  // namespace

bool any_announced(const std::list<Lease>& leases) {
  return std::ranges::any_of(
      leases, [](const Lease& lease) { return lease.origin != Lease::Origin::predicted; });
}

LeasePlan LeasePolicy::plan(SteadyTime now, const Observation& seen, const Terms& terms,
                            const LeaseTerms& job, const JobRuns& past, bool may_try) const {
  LeaseQuestion question{job,          past,
                         terms.rest,   terms.sizes.value_or(SizeRange{terms.rest, terms.rest}),
                         terms.prices, terms.restraint >= Restraint::no_time_buying,
                         may_try};
  if (seen.up()) {
    question.prices.running_nodes = nodes_of(seen.size);
    if (may_lend_ && now < std::max(linger_until_, seen.paid_until)) question.lingering = left_;
  }
  // A size that others need is the least that this job can have.
  auto floor = terms.scheduled.size;
  if (seen.other_work) floor = std::max(floor, std::optional(seen.size));
  if (floor) question.sizes.min = std::min(terms.rest, question.sizes.clamp(*floor));
  return plan_lease(question);
}

std::optional<Why> LeasePolicy::observe(const Observation& seen, const Terms& terms,
                                        const std::list<Lease>& leases) {
  const bool queues = queue_.observe(seen, terms).has_value();
  const Lease* largest = largest_of(leases);
  // A size that the job asked for is its own business.
  if (!queues || largest == nullptr || !largest->size || largest->size >= terms.rest ||
      largest->terms.size)
    return std::nullopt;
  return Why{&reason::downsize_undone,
             {{"queued", seen.queued},
              {"running", seen.running},
              {"from", seen.size},
              {"to", terms.rest}}};
}

void LeasePolicy::on_end(SteadyTime now, const Lease& lease, Size present) {
  ended_ = now;
  // No job follows one that has vanished.
  linger_until_ = now >= lease.expires ? now : now + lease_linger;
  left_ = present == lease.size ? lease.size : std::nullopt;
  may_lend_ = !lease.borrowed_size;
}

LeaseProposals LeasePolicy::propose(SteadyTime now, const Observation& seen, const Present& present,
                                    const Terms& terms, const std::list<Lease>& leases) const {
  LeaseProposals all;
  const Lease* lease = largest_of(leases);
  if (lease == nullptr || !lease->size) {
    propose_after_lease(now, seen, present, terms, all);
    return all;
  }
  const auto size_for = [&](const Lease& one) {
    const Size planned = one.size.value_or(Size::xsmall);
    return one.overdue ? std::min(planned, std::max(present.size, terms.rest)) : planned;
  };
  const Lease& sizer = *std::ranges::max_element(leases, {}, size_for);
  all.size = {size_for(sizer), sizer.why};
  // The size changes because another lease has ended, and not for this one's own arithmetic.
  if (sizer.asked < ended_ && all.size->value != present.size) {
    all.size->why = {
        &reason::lease_held,
        {{"size", all.size->value}, {"job", sizer.terms.job}, {"leases", std::ssize(leases)}}};
  }
  if (!any_announced(leases)) return all;
  all.min_clusters = clusters_for(*lease, seen, terms);
  const auto level = terms.lease_concurrency;
  if (leases.size() == 1 && lease->heavy && lease->alone && level &&
      level < present.usual_concurrency) {
    all.concurrency = {
        *level, {&reason::lease_concurrency, {{"job", lease->terms.job}, {"level", *level}}}};
  }
  return all;
}

void LeasePolicy::propose_after_lease(SteadyTime now, const Observation& seen,
                                      const Present& present, const Terms& terms,
                                      LeaseProposals& proposals) const {
  if (left_ != present.size) return;
  proposals.after = {terms.rest, {&reason::lease_over, {{"from", *left_}, {"to", terms.rest}}}};
  // Only a later reading can tell other work from the job's own.
  const bool unseen = seen.asked < ended_;
  if (unseen || (!seen.busy() && now < linger_until_)) {
    const Duration left = std::max<Duration>(0s, linger_until_ - now);
    proposals.lingering = {*left_, {&reason::lease_lingers, {{"size", *left_}, {"left", left}}}};
    proposals.look_at = unseen ? now : linger_until_;
  } else if (!seen.busy() && left_ < terms.rest && present.up && !terms.never_suspended) {
    proposals.lingering = {*left_, {&reason::upsize_waits, {{"size", *left_}}}};
  }
}

}  // namespace breakeven::warehouse

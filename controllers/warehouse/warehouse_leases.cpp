// Sizing for leases, granting them, learning from them, and taking them for jobs that take none.
#include "controllers/warehouse/warehouse.hpp"
#include "core/reasons/target.hpp"
#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

constexpr Duration heavy_runtime = 5min;

std::string key_of(const Lease& lease) {
  return JobBook::key_of(lease.terms.job, lease.terms.variant);
}

std::string own_lease_id(const std::string& target, const std::string& key) {
  return std::string(own_lease_prefix) +
         std::to_string(std::hash<std::string>{}(target + '\n' + key));
}

}  // namespace

bool Warehouse::announced() const {
  return std::ranges::any_of(
      leases(), [](const Lease& lease) { return lease.origin != Lease::Origin::predicted; });
}

const Lease* Warehouse::largest_lease() const {
  return leases().empty() ? nullptr : &*std::ranges::max_element(leases(), {}, &Lease::size);
}

LeasePlan Warehouse::plan_for(Now now, const LeaseTerms& terms, Lease::Origin origin) const {
  LeaseQuestion question{terms,
                         learned_.jobs.runs_of(JobBook::key_of(terms.job, terms.variant)),
                         terms_.rest,
                         terms_.sizes.value_or(SizeRange{terms_.rest, terms_.rest}),
                         terms_.prices,
                         restraint_ >= Restraint::no_time_buying,
                         origin != Lease::Origin::predicted};
  if (seen_->up()) {
    question.prices.running_nodes = nodes_of(seen_->size);
    if (may_borrow_size_ && now.steady < std::max(linger_until_, learned_.meter.paid_until()))
      question.lingering = lease_size_left_;
  }
  // A size that others need is the least that this job can have.
  const auto floor = has_other_work(now)
                         ? std::max(scheduled_.size, {learned_.load.size().value_or(terms_.rest)})
                         : scheduled_.size;
  if (floor) question.sizes.min = std::min(terms_.rest, question.sizes.clamp(*floor));
  return plan_lease(question);
}

bool Warehouse::plan_leases(Tick& tick) {
  bool planned = false;
  for (Lease& lease : held_leases()) {
    if (lease.why.reason != nullptr) continue;
    LeasePlan plan = plan_for(tick.now, lease.terms, lease.origin);
    lease.size = plan.size;
    lease.heavy = plan.runtime.value_or(0s) >= heavy_runtime || plan.size > terms_.rest;
    lease.alone = !seen_->busy();
    lease.why = std::move(plan.why);
    lease.seen_from_poll = polls_.sent + 1;
    note(tick, lease.why);
    save_lease(tick, lease);
    planned = true;
  }

  return planned;
}

void Warehouse::propose_for_leases(Proposals& proposals) const {
  const Lease* lease = largest_lease();
  if (lease == nullptr) return;
  proposals.lease_size = lease->size;
  if (!announced()) return;
  if (settings_.expected_concurrency && lease->heavy) {
    proposals.lease_clusters =
        (*settings_.expected_concurrency + cluster_slots - 1) / cluster_slots;
  }
  const Setting<int>& level = ledger_.shared.concurrency;
  const bool lowers = settings_.lease_concurrency < (level.found ? level.found : level.known);
  if (leases().size() == 1 && lease->heavy && lease->alone && lowers)
    proposals.lease_concurrency = settings_.lease_concurrency;
}

void Warehouse::grant_leases(Tick& tick) {
  const bool nothing_will_change = frozen(tick) || dry_run();
  for (Lease& lease : held_leases()) {
    if (lease.granted) continue;
    const WarehouseChange pending = difference();
    const bool changing = writing() || pending.size || pending.clusters || pending.max_concurrency;
    const bool seen_lately =
        seen_poll_ >= lease.seen_from_poll || tick.now.steady <= seen_->at.steady + 2s;
    const bool settled =
        !changing && fresh() && seen_lately && seen_->state != WarehouseState::resizing;
    const bool large_enough = seen_->size >= lease.size;
    if (!settled && !nothing_will_change && !write_blocked(tick.now)) {
      if (!writing()) polls_.hurry();
    } else if (large_enough || (dry_run() && !frozen(tick) && !pin().size)) {
      if (settled || dry_run()) lease.ran_at = seen_->size;
      grant(tick, lease, large_enough);
    } else {
      give_up(tick, lease);
    }
  }
}

void Warehouse::watch_leases(Tick& tick, Duration elapsed) {
  const SteadyTime now = tick.now.steady;
  for (Lease& lease : held_leases()) {
    if (!lease.granted) continue;
    const Duration span = std::min(elapsed, now - lease.began);
    if (leases().size() > 1) lease.shared_for += span;
    if (lease.ran_at != seen_->size) lease.resized_for += span;
  }
  const Lease* largest = largest_lease();
  const bool queues = lease_queue_.observe(*seen_, terms_).has_value();
  // A size that the job asked for is its own business.
  if (!queues || largest == nullptr || !largest->size || largest->size >= terms_.rest ||
      largest->terms.size)
    return;
  const Why why{&reason::downsize_undone,
                {{"queued", seen_->queued},
                 {"running", seen_->running},
                 {"from", seen_->size},
                 {"to", terms_.rest}}};
  note(tick, why);
  for (Lease& lease : held_leases()) {
    if (lease.terms.size) continue;
    lease.size = terms_.rest;
    lease.why = why;
    save_lease(tick, lease);
    learned_.jobs.mark_queueing(key_of(lease));
  }
}

void Warehouse::on_lease_end(Tick& tick, const Lease& lease, bool succeeded) {
  const Now now = tick.now;
  polls_.want(now.steady);
  if (!seen_) return;
  // No job follows one that has vanished.
  linger_until_ = now.steady >= lease.expires ? now.steady : now.steady + lease_linger;
  first_poll_after_lease_ = polls_.sent + 1;
  const auto present = pretended_.size ? pretended_.size : ledger_.shared.size.known;
  lease_size_left_ = present == lease.size ? present : std::nullopt;
  may_borrow_size_ = lease.why.reason != &reason::size_kept;
  if (lease.origin == Lease::Origin::predicted) return;
  if (seen_->busy()) last_busy_ = now.steady;
  learned_.jobs.add_leased({lease.taken, now.wall});
  const Duration runtime = now.steady - lease.began;
  if (!succeeded || !lease.ran_at || lease.resized_for > runtime / 3) return;
  const bool overlapped = std::max(lease.shared_for, 2 * lease.resized_for) > runtime / 10 ||
                          (leases().size() > 1 && runtime < 10s);
  learned_.jobs.add_run(
      key_of(lease),
      {.size = *lease.ran_at, .runtime = runtime, .ended = now.wall, .overlapped = overlapped});
}

Lease& Warehouse::take_own_lease(Tick& tick, Lease::Origin origin, const std::string& key,
                                 LeaseTerms terms) {
  return add_lease(tick, {.id = own_lease_id(name(), key),
                          .owner = "breakeven",
                          .terms = std::move(terms),
                          .origin = origin});
}

void Warehouse::tend_prediction(Tick& tick) {
  const Now now = tick.now;
  if (!predicts() || pin().rest) {
    // A prediction that nobody tends would stay due, and keep asking for polls.
    prediction_.reset();
    predicted_until_ = {};
    return;
  }
  const auto held = std::ranges::find(held_leases(), Lease::Origin::predicted, &Lease::origin);
  if (held != held_leases().end()) {
    const bool came = last_busy_ > held->asked;
    const Duration waited = now.wall - held->taken;
    const bool absent = !came && waited > prediction_lead + RecurringJobs::lateness;
    if (absent) note(tick, {&reason::job_absent, {{"job", held->terms.job}, {"waited", waited}}});
    // A job that brings a lease of its own needs none from us.
    if (absent || announced() || (came && now.steady >= last_busy_ + RecurringJobs::quiet))
      end_lease(tick, *held, false);
    return;
  }
  if (predicted_until_ == WallTime{} || predicted_until_ > now.wall + 1h ||
      (prediction_ && prediction_->due < now.wall - 1min)) {
    predicted_until_ = now.wall;
    prediction_ = learned_.recurring.next_after(predicted_until_);
  }
  if (!prediction_ || now.wall < prediction_->due - prediction_lead) return;
  const Prediction job = *prediction_;
  predicted_until_ = job.due;
  prediction_ = learned_.recurring.next_after(job.due);
  if (announced()) return;

  LeaseTerms terms{.job = job.job,
                   .ttl = prediction_lead + RecurringJobs::lateness + 2 * job.runtime};
  LeasePlan plan = plan_for(now, terms, Lease::Origin::predicted);
  // A guess may add capacity, but never takes any away.
  if (plan.size <= terms_.rest) {
    if (learned_.load.size().value_or(terms_.rest) < terms_.rest)
      learned_.load.expect(now, terms_.rest, job.due);
    return;
  }
  note(tick,
       {&reason::job_predicted, {{"job", job.job}, {"due", job.due}, {"runtime", job.runtime}}});
  take_own_lease(tick, Lease::Origin::predicted, "predicted", std::move(terms));
}

void Warehouse::on_active_jobs(Tick& tick, const std::vector<ActiveJob>& jobs) {
  std::set<std::string> active;
  for (const ActiveJob& job : jobs) {
    const bool named =
        std::ranges::find(settings_.matillion_jobs, job.name) != settings_.matillion_jobs.end();
    if (!named || pin().rest || active.size() >= most_leases_per_target) continue;
    const std::string id = own_lease_id(name(), job.id);
    active.insert(id);
    if (Lease* lease = find_lease(id)) {
      lease->expires = tick.now.steady + lease->terms.ttl;
    } else if (!active_jobs_.contains(id)) {
      // One that reached max_lease, or that an operator released, is not taken again.
      take_own_lease(tick, Lease::Origin::matillion, job.id, {.job = job.name, .ttl = 5min});
    }
  }
  for (auto next = held_leases().begin(); next != held_leases().end();) {
    Lease& lease = *next++;
    if (lease.origin == Lease::Origin::matillion && !active.contains(lease.id))
      release(tick, lease, true);
  }
  active_jobs_ = std::move(active);
}

}  // namespace breakeven::warehouse

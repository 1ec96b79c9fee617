// The life of a lease, whatever its target.
#include "controllers/target/target.hpp"
#include "core/fields.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {

Lease* Target::find_lease(std::string_view id) {
  const auto found = std::ranges::find(leases_, id, &Lease::id);
  return found == leases_.end() ? nullptr : &*found;
}

Lease& Target::add_lease(Tick& tick, Lease lease) {
  lease.taken = tick.now.wall;
  lease.asked = lease.began = tick.now.steady;
  lease.dry_run = dry_run_;
  save_lease(tick, lease);
  return leases_.emplace_back(std::move(lease));
}

void Target::save_lease(Tick& tick, const Lease& lease) {
  save(tick, "lease", lease.id, to_fields(lease));
}

void Target::grant(Tick& tick, Lease& lease, bool ready) {
  lease.granted = true;
  lease.ready = ready;
  lease.began = tick.now.steady;
  lease.expires = tick.now.steady + std::min(lease.terms.ttl, tick.settings.max_lease);
  save_lease(tick, lease);
  for (const RequestId request : std::exchange(lease.waiting, {})) {
    tick.gate.acknowledge(receipt(tick.now, lease, request));
  }
}

void Target::give_up(Tick& tick, Lease& lease) {
  const Why& cause = write_blocked(tick.now) ? *write_trouble_ : standing_;
  lease.why = {
      &reason::lease_not_ready,
      {{"job", lease.terms.job}, {"problem", sentence_of(decision(tick.now.wall, cause))}}};
  note(tick, lease.why);
  grant(tick, lease, false);
}

void Target::renew(Tick& tick, Lease& lease, RequestId request, std::optional<Duration> ttl) {
  // A restart gives every lease a full TTL, so only a new TTL needs storing.
  if (ttl && ttl != lease.terms.ttl) {
    lease.terms.ttl = *ttl;
    save_lease(tick, lease);
  }
  if (!lease.granted) {
    lease.waiting.push_back(request);
    return;
  }
  lease.expires =
      std::min(tick.now.steady + lease.terms.ttl, lease.began + tick.settings.max_lease);
  tick.gate.acknowledge(receipt(tick.now, lease, request));
}

void Target::release(Tick& tick, Lease& lease, bool succeeded) {
  note(tick, {&reason::lease_released,
              {{"job", lease.terms.job},
               {"outcome", succeeded ? "finished" : "failed"},
               {"runtime", tick.now.steady - lease.began}}});
  end_lease(tick, lease, succeeded);
}

void Target::end_lease(Tick& tick, Lease& lease, bool succeeded) {
  for (const RequestId request : lease.waiting) {
    tick.gate.refuse(request,
                     {Refusal::Kind::conflict, "The lease was ended before it was granted."});
  }
  on_lease_end(tick, lease, succeeded && lease.granted);
  erase(tick, "lease", lease.id);
  leases_.remove_if([&](const Lease& other) { return &other == &lease; });
}

void Target::drop_leases(Tick& tick, WallTime before) {
  while (!leases_.empty() && leases_.front().taken < before)
    end_lease(tick, leases_.front(), false);
}

void Target::abandon_callers(Gate& gate) {
  for (Lease& lease : leases_) {
    for (const RequestId request : std::exchange(lease.waiting, {})) {
      gate.refuse(request, {Refusal::Kind::unavailable,
                            "The daemon cannot act just now. Ask again with the same id."});
    }
  }
}

SteadyTime Target::expire_leases(Tick& tick) {
  const SteadyTime now = tick.now.steady;
  SteadyTime wake = never;
  for (auto next = leases_.begin(); next != leases_.end();) {
    Lease& lease = *next++;
    const SteadyTime limit = lease.began + tick.settings.max_lease;
    // Our own guess has no holder to renew it, and none to warn.
    const bool guess_over =
        lease.origin == Lease::Origin::predicted && now >= std::min(limit, lease.expires);
    if (guess_over || (lease.dry_run && !dry_run_)) {
      end_lease(tick, lease, false);
    } else if (now >= limit) {
      note(tick, {&reason::lease_too_long,
                  {{"job", lease.terms.job}, {"limit", tick.settings.max_lease}}});
      end_lease(tick, lease, false);
    } else if (lease.granted && now >= lease.expires) {
      note(tick, {&reason::lease_expired, {{"job", lease.terms.job}, {"ttl", lease.terms.ttl}}});
      end_lease(tick, lease, false);
    } else {
      if (!lease.granted && now >= lease.asked + lease_answer_limit) give_up(tick, lease);
      wake =
          std::min({wake, limit, lease.granted ? lease.expires : lease.asked + lease_answer_limit});
    }
  }
  return wake;
}

Reply Target::receipt(Now now, const Lease& lease, RequestId request) const {
  return {request, LeaseReceipt{lease.id, lease.ready, now.wall_at(lease.expires),
                                decision(lease.taken, lease.why)}};
}

}  // namespace breakeven

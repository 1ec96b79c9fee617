// The life of a lease, whatever its target.
#include "controllers/engine/fields.hpp"
#include "controllers/engine/reasons.hpp"
#include "controllers/engine/target.hpp"

namespace breakeven {

Lease* Target::find_lease(std::string_view id) {
  const auto found = std::ranges::find(leases_, id, &Lease::id);
  return found == leases_.end() ? nullptr : &*found;
}

Lease& Target::add_lease(Turn& turn, Lease lease) {
  lease.taken = turn.now.wall;
  lease.asked = lease.began = turn.now.steady;
  lease.dry_run = dry_run_;
  save_lease(turn, lease);
  return leases_.emplace_back(std::move(lease));
}

void Target::save_lease(Turn& turn, const Lease& lease) {
  save(turn, "lease", lease.id, to_fields(lease));
}

void Target::grant(Turn& turn, Lease& lease, bool ready) {
  lease.granted = true;
  lease.ready = ready;
  lease.began = turn.now.steady;
  lease.expires = turn.now.steady + std::min(lease.terms.ttl, turn.settings.max_lease);
  save_lease(turn, lease);
  for (const RequestId request : std::exchange(lease.waiting, {})) {
    turn.gate.acknowledge(receipt(turn.now, lease, request));
  }
}

void Target::give_up(Turn& turn, Lease& lease) {
  const Why& cause = write_blocked(turn.now) ? *write_trouble_ : standing_;
  lease.why = {
      &reason::lease_not_ready,
      {{"job", lease.terms.job}, {"problem", sentence_of(decision(turn.now.wall, cause))}}};
  note(turn, lease.why);
  grant(turn, lease, false);
}

void Target::renew(Turn& turn, Lease& lease, RequestId request, std::optional<Duration> ttl) {
  // A restart gives every lease a full TTL, so only a new TTL needs storing.
  if (ttl && ttl != lease.terms.ttl) {
    lease.terms.ttl = *ttl;
    save_lease(turn, lease);
  }
  if (!lease.granted) {
    lease.waiting.push_back(request);
    return;
  }
  lease.expires =
      std::min(turn.now.steady + lease.terms.ttl, lease.began + turn.settings.max_lease);
  turn.gate.acknowledge(receipt(turn.now, lease, request));
}

void Target::release(Turn& turn, Lease& lease, bool succeeded) {
  note(turn, {&reason::lease_released,
              {{"job", lease.terms.job},
               {"outcome", succeeded ? "finished" : "failed"},
               {"runtime", turn.now.steady - lease.began}}});
  end_lease(turn, lease, succeeded);
}

void Target::end_lease(Turn& turn, Lease& lease, bool succeeded) {
  for (const RequestId request : lease.waiting) {
    turn.gate.refuse(request,
                     {Refusal::Kind::conflict, "The lease was ended before it was granted."});
  }
  on_lease_end(turn, lease, succeeded && lease.granted);
  erase(turn, "lease", lease.id);
  leases_.remove_if([&](const Lease& other) { return &other == &lease; });
}

void Target::drop_leases(Turn& turn, WallTime before) {
  while (!leases_.empty() && leases_.front().taken < before)
    end_lease(turn, leases_.front(), false);
}

void Target::abandon_callers(Gate& gate) {
  for (Lease& lease : leases_) {
    for (const RequestId request : std::exchange(lease.waiting, {})) {
      gate.refuse(request, {Refusal::Kind::unavailable,
                            "The daemon cannot act just now. Ask again with the same id."});
    }
  }
}

SteadyTime Target::expire_leases(Turn& turn) {
  const SteadyTime now = turn.now.steady;
  SteadyTime wake = never;
  for (auto next = leases_.begin(); next != leases_.end();) {
    Lease& lease = *next++;
    const SteadyTime limit = lease.began + turn.settings.max_lease;
    // Our own guess has no holder to renew it, and none to warn.
    const bool guess_over =
        lease.origin == Lease::Origin::predicted && now >= std::min(limit, lease.expires);
    if (guess_over || (lease.dry_run && !dry_run_)) {
      end_lease(turn, lease, false);
    } else if (now >= limit) {
      note(turn, {&reason::lease_too_long,
                  {{"job", lease.terms.job}, {"limit", turn.settings.max_lease}}});
      end_lease(turn, lease, false);
    } else if (lease.granted && now >= lease.expires) {
      note(turn, {&reason::lease_expired, {{"job", lease.terms.job}, {"ttl", lease.terms.ttl}}});
      end_lease(turn, lease, false);
    } else {
      if (!lease.granted && now >= lease.asked + lease_answer_limit) give_up(turn, lease);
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

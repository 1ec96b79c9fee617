#include "controllers/warehouse/policies/suspension.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

// Between a job's statements its warehouse is idle, but more are coming.
constexpr Duration idle_under_lease = 45s;
// A reading that took longer may describe a moment too long ago to suspend on.
constexpr Duration slowest_idle_reading = 2s;
// An estimate of the cloud-services cost of one SHOW.
constexpr Credits poll_cost{3e-5};

Why why_up(const Reason& reason, const Observation& seen, Fact fact) {
  return {
      &reason,
      {{"size", seen.size}, {"running", seen.running}, {"queued", seen.queued}, std::move(fact)}};
}

Duration time_to_suspend(SteadyTime now, const Observation& seen, const Idleness& idleness) {
  const Duration idle = seen.busy() ? 0s : now - seen.last_busy;
  const Duration stay = idleness.announced ? idle_under_lease - idle : idleness.stay;
  return std::max({Duration{}, stay, seen.paid_until - now});
}

SteadyTime next_look(SteadyTime now, const Observation& seen, const Terms& terms, Duration left) {
  if (now < seen.paid_until) return std::min(seen.paid_until, seen.at.steady + 5s);
  if (!seen.busy())
    return seen.at.steady + (left > 0s ? std::clamp<Duration>(left, 500ms, 2s) : 2s);
  // Polling every t costs poll_cost / t until the work ends, and t / 2 of idling when it does.
  const double rate = (terms.rate(seen.size) * seen.clusters * 1s).value();
  const double busy = to_seconds(now - seen.busy_since);
  const double best = std::sqrt(2 * poll_cost.value() * busy / std::max(rate, 1e-9));
  return seen.at.steady + std::max<Duration>(1s, from_seconds(best));
}

}  // namespace

PowerProposal propose_power(SteadyTime now, const Observation& seen, const Present& present,
                            const Terms& terms, const Idleness& idleness) {
  const auto leave = [](Why why) { return PowerProposal{{Power::leave, std::move(why)}}; };
  if (!present.up) return leave({&reason::suspended, {{"size", seen.size}}});
  if (seen.suspended_by_us && seen.state == WarehouseState::suspending && seen.busy()) {
    const Why why{&reason::suspension_undone, {{"running", seen.running}, {"queued", seen.queued}}};
    return {{Power::resume, why, Authority::safety}, true, seen.at.steady + 2s};
  }
  if (!terms.auto_resume) return {{Power::leave, {&reason::auto_resume_off}}, false};
  if (terms.never_suspended != nullptr)
    return leave(why_up(reason::idle_control_off, seen, {"cause", terms.never_suspended}));
  if (const Duration took = seen.at.steady - seen.asked; took > slowest_idle_reading) {
    const auto cause = fmt::format("the last SHOW took {}, too long to know that it is idle now",
                                   describe_duration(took));
    return leave(why_up(reason::idle_control_off, seen, {"cause", cause}));
  }

  const Duration left = time_to_suspend(now, seen, idleness);
  const bool suspends = now == seen.at.steady && seen.state == WarehouseState::started &&
                        !seen.busy() && !seen.quiescing && !idleness.job_waits && left == 0s;
  PowerProposal proposal =
      suspends ? PowerProposal{{Power::suspend,
                                {&reason::idle_suspend,
                                 {{"idle", now - seen.last_busy},
                                  {"price", terms.rate(seen.size) * seen.clusters * 1h}}}}}
               : leave(why_up(reason::working, seen, {"left", left}));
  if (!idleness.announced) proposal.look_at = next_look(now, seen, terms, left);
  return proposal;
}

}  // namespace breakeven::warehouse

#include "controllers/warehouse/policies/size_lead.hpp"

#include "controllers/warehouse/history/allowance.hpp"
#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

// A lead must be worth this long of the larger size: about what the move, its cold cache and the
// move back would cost.
constexpr Duration lead_to_move = 2min;
// To give up a size above the resting one takes more. Heavy work has lulls, and history shows its
// return only once statements have ended.
constexpr Duration lead_to_give_up = 10min;

Credits cost_of(const ReplayedWork& work, const Terms& terms) {
  return work.credits + terms.prices.hour_value * work.latency;
}

}  // namespace

Proposed<Size> SizeLead::learn(const WorkReplay& latest, Size from, SizeRange allowed,
                               const Terms& terms) {
  const ReplayedWork here = latest.at(from);
  const ReplayedWork at_rest =
      terms.max_slowdown && from != terms.rest ? latest.at(terms.rest) : here;
  for (const int step : {-1, 1}) {
    const Size other = size_at(index_of(from) + step);
    if (other == from || !terms.sizes->contains(other)) continue;
    Lead& lead = leads_[step > 0 ? 1 : 0];
    const ReplayedWork there = latest.at(other);
    lead.since = lead.since.value_or(latest.statements().front().start);
    lead.here += here;
    lead.there += there;
    lead.added += there.latency - at_rest.latency;
    lead.allowed += latest.allowed(at_rest);

    const Credits saving = cost_of(lead.here, terms) - cost_of(lead.there, terms);
    const Duration needed = step < 0 && from > terms.rest ? lead_to_give_up : lead_to_move;
    const bool too_slow = terms.max_slowdown && other < std::min(from, terms.rest) &&
                          to_seconds(lead.added) > Allowance::aim * to_seconds(lead.allowed);
    if (saving > terms.rate(std::max(from, other)) * needed && allowed.contains(other) &&
        !too_slow) {
      const Duration span = std::max<Duration>(latest.statements().back().end - *lead.since, 1min);
      return Proposal<Size>{other,
                            {&reason::size_for_work,
                             {{"span", span},
                              {"from", from},
                              {"from_credits", lead.here.credits},
                              {"from_waiting", lead.here.latency},
                              {"to", other},
                              {"to_credits", lead.there.credits},
                              {"to_waiting", lead.there.latency}}}};
    }
    if (saving <= Credits{}) lead = {};
  }
  return std::nullopt;
}

}  // namespace breakeven::warehouse

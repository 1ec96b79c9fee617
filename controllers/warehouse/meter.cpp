#include "controllers/warehouse/meter.hpp"

namespace breakeven::warehouse {

void Meter::observe(const Observation& seen, CreditsPerHour per_node) {
  const SteadyTime now = seen.at.steady;
  const int nodes = nodes_of(seen.size) * seen.clusters;
  if (!last_) {
    // What ran before the first reading is not ours to count, but its minimum still matters.
    const SteadyTime resumed = seen.resumed.value_or(now);
    bill_.run(nodes, resumed);
    billed_ = per_node * nodes * (now - resumed);
    last_ = seen;
    return;
  }
  const SteadyTime before = last_->at.steady;
  const bool resumed_since = seen.resumed_on > last_->resumed_on;
  if (resumed_since) {
    const SteadyTime resumed = std::max(*seen.resumed, before - 5s);
    count_saving(resumed, per_node);
    spared_nodes_ = 0;
    bill_.run(0, std::min(before + (resumed - before) / 2, resumed));
    bill_.run(nodes_of(seen.size), resumed);
  }
  if (!seen.up()) {
    bill_.run(0, before + (now - before) / 2);
    count_saving(now, per_node);
  } else if (nodes > bill_.nodes() || !seen.quiescing) {
    const bool still_stopping = bill_.nodes() == 0 && seen.state == WarehouseState::suspending;
    if (!still_stopping) bill_.run(nodes, now);
  }
  const Credits owed = bill_.owed(per_node, now);
  totals_.spent += std::max(Credits{}, owed - billed_);
  billed_ = owed;
  last_ = seen;
}

void Meter::suspended(SteadyTime now, SteadyTime otherwise_until) {
  spared_nodes_ = bill_.nodes();
  spared_from_ = now;
  spared_until_ = otherwise_until;
  bill_.run(0, now);
}

void Meter::count_saving(SteadyTime until, CreditsPerHour per_node) {
  until = std::min(until, spared_until_);
  if (until <= spared_from_) return;
  totals_.saved += per_node * spared_nodes_ * (until - spared_from_);
  spared_from_ = until;
}

}  // namespace breakeven::warehouse

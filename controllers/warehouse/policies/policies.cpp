#include "controllers/warehouse/policies/policies.hpp"

#include "controllers/warehouse/policies/configured.hpp"
#include "controllers/warehouse/policies/suspension.hpp"
#include "core/fields.hpp"

namespace breakeven::warehouse {

void Policies::load(Now now, const Record& record) {
  if (record.kind == "load") load_.restore(from_fields<LoadSizing::Memory>(*record.fields), now);
  jobs_.load(record);
}

void Policies::load(const WarehouseRecord& record) {
  clusters_.adopt(record.cluster_minimum);
  idle_.adopt(record.idle_hold);
}

void Policies::save(Tick& tick, Records& records) {
  if (load_.take_changed()) records.save(tick, "load", "", to_fields(load_.memory()));
  jobs_.save(tick, records);
}

void Policies::save(WarehouseRecord& record) const {
  record.cluster_minimum = clusters_.minimum();
  record.idle_hold = idle_.hold();
}

void Policies::observe(Tick& tick, const Observation& seen, const Terms& terms,
                       const Timeline& timeline) {
  const Observation users = seen.without_own_reads();
  idle_.learn(timeline,
              terms.prices.hour_value / std::max(terms.rate(seen.size), CreditsPerHour(1e-6)));
  if (terms.clusters) clusters_.observe(users, terms);
  if (is_open(terms.sizes)) load_.observe(users, terms);
  jobs_.observe(tick, users, terms);
}

void Policies::learn(WallTime now, std::span<const HistoryRow> rows, const Terms& terms) {
  if (!terms.predicts) return;
  load_.learn(rows, terms);
  jobs_.learn(now, rows);
}

void Policies::propose(Tick& tick, const Observation& seen, const Present& present,
                       const Terms& terms, const Timeline& timeline, Proposals& proposals) {
  const Now now = tick.now;
  proposals.scheduled = propose_scheduled(terms);
  proposals.budget = propose_for_budget(terms);
  proposals.leases = jobs_.propose(tick, seen, present, terms);
  if (is_open(terms.sizes)) proposals.load = load_.propose(seen, terms);
  if (terms.clusters) proposals.clusters = clusters_.propose(seen, terms);
  const Duration idle = seen.busy() ? 0s : now.steady - seen.last_busy;
  proposals.idle = propose_power(now.steady, seen, present, terms,
                                 {present.up ? idle_.stay(timeline, now.wall, idle) : 0s,
                                  any_announced(leases_.all()), leases_.any_waiting()});
}

}  // namespace breakeven::warehouse

#pragma once

#include <span>

#include "controllers/warehouse/jobs/jobs.hpp"
#include "controllers/warehouse/policies/clusters.hpp"
#include "controllers/warehouse/policies/idle_hold.hpp"
#include "controllers/warehouse/policies/load_sizing.hpp"
#include "controllers/warehouse/warehouse_record.hpp"

namespace breakeven::warehouse {

// The policies that learn. Each sees the same observation, and none sees another.
class Policies {
 public:
  Policies(Leases& leases, Journal& journal) : leases_(leases), jobs_(leases, journal) {}

  void load(Now now, const Record& record);
  void load(const WarehouseRecord& record);
  void save(Tick& tick, Records& records);
  void save(WarehouseRecord& record) const;

  void observe(Tick& tick, const Observation& seen, const Terms& terms, const Timeline& timeline);
  // `rows` are sorted by start, and ran under no lease.
  void learn(WallTime now, std::span<const HistoryRow> rows, const Terms& terms);
  void propose(Tick& tick, const Observation& seen, const Present& present, const Terms& terms,
               const Timeline& timeline, Proposals& proposals);

  Jobs& jobs() { return jobs_; }

 private:
  const Leases& leases_;
  Jobs jobs_;
  LoadSizing load_;
  ClusterPolicy clusters_;
  IdleHold idle_;
};

}  // namespace breakeven::warehouse

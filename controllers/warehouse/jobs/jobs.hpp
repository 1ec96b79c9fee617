#pragma once

#include <span>
#include <vector>

#include "controllers/target/leases.hpp"
#include "controllers/warehouse/account_state.hpp"
#include "controllers/warehouse/jobs/job_book.hpp"
#include "controllers/warehouse/jobs/run_timer.hpp"
#include "controllers/warehouse/policies/leased_jobs.hpp"
#include "controllers/warehouse/policies/predicted_jobs.hpp"

namespace breakeven::warehouse {

// A warehouse's jobs: plans their leases, grants them, and learns from their runs.
class Jobs {
 public:
  Jobs(Leases& leases, Journal& journal) : leases_(leases), journal_(journal) {}

  void load(const Record& record);
  void save(Tick& tick, Records& records);

  void observe(Tick& tick, const Observation& seen, const Terms& terms);
  void on_end(Now now, const EndedLease& ended, Size present);
  void on_size_settled() { policy_.on_size_settled(); }
  void take_tasks(WallTime now, const AccountState& account, const std::string& warehouse);
  // Takes leased statements out of `rows`, which are sorted by start, and returns their leases.
  std::vector<Span> claim_leased(WallTime now, std::vector<HistoryRow>& rows);
  void learn(WallTime now, std::span<const HistoryRow> rows);

  // Takes a lease for a job that is due, and ends it afterwards.
  void predict(Tick& tick, const Observation& seen, const Terms& terms);
  void stop_predicting() { predictions_ = {}; }
  // Plans new leases first.
  LeaseProposals propose(Tick& tick, const Observation& seen, const Present& present,
                         const Terms& terms);

  struct Readiness {
    bool settled = false;    // A reading shows all that we have changed, and no more is to come.
    bool blocked = false;    // No change can be made just now.
    bool pretended = false;  // A dry run has printed what the lease needs.
  };
  // Returns whether a lease still waits for a reading.
  bool grant(Tick& tick, const Observation& seen, Readiness readiness);

 private:
  void learn(const Episode& episode);

  Leases& leases_;
  Journal& journal_;
  JobBook book_;
  RunTimer timer_;
  RecurringJobs recurring_;
  int tasks_revision_ = 0;
  LeasePolicy policy_;
  PredictionPolicy predictions_;
};

}  // namespace breakeven::warehouse

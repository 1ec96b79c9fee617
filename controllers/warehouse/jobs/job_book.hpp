#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "controllers/warehouse/jobs/job_curve.hpp"
#include "controllers/warehouse/timeline.hpp"

namespace breakeven::warehouse {

// The runs of every job on one warehouse, and when leases were held.
class JobBook {
 public:
  static constexpr std::size_t most_jobs = 2'000;

  // A full refresh is not an incremental run, so each variant has a curve of its own.
  static std::string key_of(const std::string& job, const std::string& variant);

  [[nodiscard]] const JobRuns& runs_of(const std::string& key) const;
  void restore(const std::string& key, JobRuns runs);
  void add_run(const std::string& key, const Run& run);
  void mark_queueing(const std::string& key);
  void add_leased(Span span);

  // Marks the runs that spilled, and takes leased statements out of `rows`, which are sorted by
  // start. Returns the leases that they ran under.
  std::vector<Span> claim_leased(std::vector<HistoryRow>& rows);

  // The keys changed since the last call. One with no runs has been forgotten.
  std::vector<std::string> take_changed() { return std::exchange(changed_, {}); }

 private:
  void mark_spill(const HistoryRow& row);

  std::map<std::string, JobRuns> jobs_;
  std::vector<Span> leased_;
  std::vector<std::string> changed_;
};

}  // namespace breakeven::warehouse

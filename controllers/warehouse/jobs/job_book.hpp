#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "controllers/warehouse/history/measurements.hpp"
#include "controllers/warehouse/jobs/job_curve.hpp"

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
  void add_leased(LeasedSpan span);

  // Marks the runs that spilled, and returns the leases that `rows` may have run under. Both are
  // sorted by start.
  std::vector<LeasedSpan> leases_for(std::span<const HistoryRow> rows);
  // Returns whether it knew any variant of the job.
  bool forget(const std::string& job);

  struct Name {
    std::string job;
    std::string variant;
  };
  static Name name_of(const std::string& key);
  [[nodiscard]] const std::map<std::string, JobRuns>& all() const { return jobs_; }

  // The keys changed since the last call. One that all() lacks has been forgotten.
  std::vector<std::string> take_changed() { return std::exchange(changed_, {}); }

 private:
  void make_room();
  void mark_spill(const HistoryRow& row);

  std::map<std::string, JobRuns> jobs_;
  std::vector<LeasedSpan> leased_;
  std::vector<std::string> changed_;
};

}  // namespace breakeven::warehouse

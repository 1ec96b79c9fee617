#include "controllers/warehouse/jobs/job_book.hpp"

namespace breakeven::warehouse {

std::string JobBook::key_of(const std::string& job, const std::string& variant) {
  return std::to_string(variant.size()) + ':' + variant + ':' + job;
}

const JobRuns& JobBook::runs_of(const std::string& key) const {
  static const JobRuns none;
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? none : found->second;
}

void JobBook::restore(const std::string& key, JobRuns runs) {
  for (const Run& run : runs.runs) leased_.push_back({run.ended - run.runtime, run.ended});
  if (!runs.runs.empty()) jobs_[key] = std::move(runs);
}

void JobBook::add_run(const std::string& key, const Run& run) {
  jobs_[key].add(run);
  changed_.push_back(key);
  if (jobs_.size() <= most_jobs) return;
  const auto oldest = std::ranges::min_element(
      jobs_, {}, [](const auto& job) { return job.second.runs.back().ended; });
  changed_.push_back(oldest->first);
  jobs_.erase(oldest);
}

void JobBook::mark_queueing(const std::string& key) {
  const auto found = jobs_.find(key);
  if (found == jobs_.end()) return;
  found->second.queues = true;
  changed_.push_back(key);
}

void JobBook::add_leased(Span span) {
  // With no history to read, nothing else trims this.
  if (leased_.size() >= 512) leased_.erase(leased_.begin(), leased_.end() - 256);
  leased_.push_back(span);
}

std::vector<Span> JobBook::claim_leased(std::vector<HistoryRow>& rows) {
  std::ranges::sort(leased_, {}, &Span::start);
  std::vector<Span> claimed;
  auto lease = leased_.begin();
  std::erase_if(rows, [&](const HistoryRow& row) {
    while (lease != leased_.end() && lease->end < row.start) ++lease;
    if (lease == leased_.end() || row.start < lease->start - 1s) return false;
    if (claimed.empty() || claimed.back().start != lease->start) claimed.push_back(*lease);
    if (row.spilled) mark_spill(row);
    return true;
  });
  leased_.erase(leased_.begin(), lease);
  return claimed;
}

void JobBook::mark_spill(const HistoryRow& row) {
  for (auto& [key, job] : jobs_) {
    for (auto run = job.runs.rbegin(); run != job.runs.rend() && run->ended >= row.start; ++run) {
      // A spill in a sliver of the run says little about the whole.
      if (run->spilled || row.start < run->ended - run->runtime - 1s ||
          row.execution * 10 < run->runtime)
        continue;
      run->spilled = true;
      changed_.push_back(key);
    }
  }
}

}  // namespace breakeven::warehouse

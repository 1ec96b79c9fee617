#include "controllers/warehouse/jobs/job_book.hpp"

namespace breakeven::warehouse {

std::string JobBook::key_of(const std::string& job, const std::string& variant) {
  return std::to_string(variant.size()) + ':' + variant + ':' + job;
}

JobBook::Name JobBook::name_of(const std::string& key) {
  const std::size_t variant = key.find(':') + 1;
  const std::size_t length = std::stoul(key);
  return {key.substr(variant + length + 1), key.substr(variant, length)};
}

const JobRuns& JobBook::runs_of(const std::string& key) const {
  static const JobRuns none;
  const auto found = jobs_.find(key);
  return found == jobs_.end() ? none : found->second;
}

void JobBook::restore(const std::string& key, JobRuns runs) {
  for (const Run& run : runs.runs) leased_.push_back({run.ended - run.runtime, run.ended});
  jobs_[key] = std::move(runs);
}

void JobBook::add_run(const std::string& key, const Run& run) {
  jobs_[key].add(run);
  changed_.push_back(key);
  make_room();
}

// Its first run may be the one that queued, and so have taught nothing else.
void JobBook::mark_queueing(const std::string& key) {
  jobs_[key].queues = true;
  changed_.push_back(key);
  make_room();
}

void JobBook::make_room() {
  if (jobs_.size() <= most_jobs) return;
  const auto oldest = std::ranges::min_element(jobs_, {}, [](const auto& job) {
    return job.second.runs.empty() ? WallTime{} : job.second.runs.back().ended;
  });
  changed_.push_back(oldest->first);
  jobs_.erase(oldest);
}

bool JobBook::forget(const std::string& job) {
  return std::erase_if(jobs_, [&](const auto& known) {
           if (name_of(known.first).job != job) return false;
           changed_.push_back(known.first);
           return true;
         }) > 0;
}

void JobBook::add_leased(LeasedSpan span) {
  // With no history to read, nothing else trims this.
  if (leased_.size() >= 512) leased_.erase(leased_.begin(), leased_.end() - 256);
  leased_.push_back(span);
}

std::vector<LeasedSpan> JobBook::leases_for(std::span<const HistoryRow> rows) {
  std::ranges::sort(leased_, {}, &LeasedSpan::start);
  std::vector<LeasedSpan> leases = leased_;
  for (const HistoryRow& row : rows) {
    if (row.spilled) mark_spill(row);
  }
  if (!rows.empty())
    std::erase_if(leased_, [&](const LeasedSpan& lease) { return lease.end < rows.back().start; });
  return leases;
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

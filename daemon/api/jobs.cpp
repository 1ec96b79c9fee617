#include "daemon/api/jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace breakeven::api {
namespace {

// A job's name comes from a query tag and may hold anything; the other two hold no tab.
constexpr char cursor_separator = '\t';

auto order_of(const auto& job) { return std::tie(job.target, job.job, job.variant); }

}  // namespace

std::string cursor_of(const JobKey& key) {
  return fmt::format("{1}{0}{2}{0}{3}", cursor_separator, key.target, key.job, key.variant);
}

std::optional<JobKey> parse_cursor(const std::string& text) {
  const std::size_t first = text.find(cursor_separator);
  const std::size_t last = text.rfind(cursor_separator);
  if (first == last) return std::nullopt;
  return JobKey{text.substr(0, first), text.substr(first + 1, last - first - 1),
                text.substr(last + 1)};
}

JobPager::JobPager(JobQuery query) : query_(std::move(query)) {
  if (!query_.after) return;
  at_ = std::ranges::lower_bound(query_.targets, query_.after->target) - query_.targets.begin();
}

void JobPager::take(std::vector<JobStatus> jobs) {
  ++at_;
  std::ranges::sort(jobs, {}, [](const JobStatus& job) { return order_of(job); });
  for (JobStatus& job : jobs) {
    if (query_.after && order_of(job) <= order_of(*query_.after)) continue;
    if (page_.jobs.size() == query_.limit) {
      const JobStatus& last = page_.jobs.back();
      page_.next = JobKey{last.target, last.job, last.variant};
      return;
    }
    page_.jobs.push_back(std::move(job));
  }
}

std::optional<JobStatus::Run> usual_run(const JobStatus& job) {
  using Run = JobStatus::Run;
  if (job.runs.empty()) return std::nullopt;
  const Size size = std::max_element(job.runs.rbegin(), job.runs.rend(), [&](auto& a, auto& b) {
                      return std::ranges::count(job.runs, a.size, &Run::size) <
                             std::ranges::count(job.runs, b.size, &Run::size);
                    })->size;
  std::vector<Run> runs = job.runs;
  std::erase_if(runs, [&](const Run& run) { return run.size != size; });
  std::ranges::sort(runs, {}, &Run::runtime);
  return runs[runs.size() / 2];
}

}  // namespace breakeven::api

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/status.hpp"

// What has been learned of jobs, a page at a time: a fleet may know millions.

namespace breakeven::api {

inline constexpr int longest_job_page = 1'000;

// Jobs are listed in this order.
struct JobKey {
  std::string target;
  std::string job;
  std::string variant;
};

// A key as the text of `next` and `after`.
std::string cursor_of(const JobKey& key);
std::optional<JobKey> parse_cursor(const std::string& text);

struct JobQuery {
  std::vector<std::string> targets;  // In order.
  std::string job;                   // Empty: all of them.
  std::optional<JobKey> after;
  std::size_t limit = 100;
};

struct JobPage {
  std::vector<JobStatus> jobs;
  std::optional<JobKey> next;  // If there are more.
};

// Fills a page one target at a time, so that the control loop can do its own work in between.
class JobPager {
 public:
  explicit JobPager(JobQuery query);

  [[nodiscard]] bool done() const { return page_.next || at_ == query_.targets.size(); }
  [[nodiscard]] const std::string& target() const { return query_.targets.at(at_); }
  [[nodiscard]] const std::string& job() const { return query_.job; }
  // Takes the jobs of target(), and moves on.
  void take(std::vector<JobStatus> jobs);
  [[nodiscard]] const JobPage& page() const { return page_; }

 private:
  JobQuery query_;
  std::size_t at_ = 0;
  JobPage page_;
};

// The size at which most runs were, the latest winning a tie, and their median time.
std::optional<JobStatus::Run> usual_run(const JobStatus& job);

}  // namespace breakeven::api

#include "controllers/warehouse/jobs/recurring.hpp"

#include <array>
#include <map>
#include <utility>

namespace breakeven::warehouse {
namespace {

constexpr std::size_t most_episodes = 96;
constexpr Duration longest_episode = 6h;
constexpr Duration task_delay = 90s;

bool began_with(const Episode& episode, const TaskRun& run) {
  return episode.start >= run.due - 30s && episode.start <= run.due + task_delay;
}

// A job keeps its warehouse busy; a run of chance arrivals does not.
bool is_job(Duration length, Duration busy, Duration least) {
  return length >= least && length <= longest_episode && busy * 4 >= length * 3;
}

bool alike_in_length(const Episode& a, const Episode& b) {
  // A size may have made no difference, or have halved it.
  const int steps = a.size && b.size ? std::abs(index_of(*a.size) - index_of(*b.size)) : 0;
  return std::max(a.length, b.length) < (2 << steps) * std::min(a.length, b.length);
}

}  // namespace

std::optional<Episode> RecurringJobs::observe(const Observation& seen, bool leased,
                                              const std::string* predicted) {
  const WallTime now = seen.at.wall;
  const WallTime before = last_look_.value_or(now);
  last_look_ = now;
  if (!watching_since_) watching_since_ = now;
  if (seen.busy() && !current_) {
    const WallTime resumed = seen.resumed ? seen.at.wall_at(*seen.resumed) : WallTime{};
    current_ = Episode{.start = std::max(before, resumed), .size = seen.size};
    // Work that was already running began at an unknown time.
    current_leased_ = now == *watching_since_;
    current_predicted_ = predicted != nullptr;
    current_busy_ = {};
    if (predicted != nullptr) current_->job = *predicted;
  }
  if (!current_) return std::nullopt;
  current_leased_ = current_leased_ || leased;
  if (seen.busy()) {
    current_->length = now - current_->start;
    current_busy_ += now - std::max(before, current_->start);
    if (current_->size != seen.size || now - before > quiet) current_->size.reset();
  }
  if (seen.busy() || now < current_->start + current_->length + quiet) return std::nullopt;
  const Episode ended = *std::exchange(current_, std::nullopt);
  // A job that we made faster is still the same job.
  const Duration least = current_predicted_ ? 20s : shortest;
  if (current_leased_ || !is_job(ended.length, current_busy_, least)) return std::nullopt;
  return keep(ended);
}

std::vector<Episode> RecurringJobs::learn(std::span<const Statement> rows, WallTime now) {
  std::vector<Episode> found;
  for (auto row = rows.begin(); row != rows.end();) {
    Episode episode{.start = row->start, .size = row->size};
    WallTime end = row->end;
    const Statement* longest = &*row;
    Duration work{};
    for (; row != rows.end() && row->start < end + quiet; ++row) {
      end = std::max(end, row->end);
      work += from_seconds(row->execution);
      if (row->size != episode.size) episode.size.reset();
      if (row->execution > longest->execution) longest = &*row;
    }
    episode.length = end - episode.start;
    episode.job = longest->job;
    // Polls have seen all that came later, and know which of it was leased.
    const bool news =
        end + quiet < watching_since_.value_or(now) &&
        std::ranges::none_of(
            memory_.episodes,
            [&](const Episode& known) {
              return known.start + known.length >= episode.start && known.start <= end;
            });
    if (news && is_job(episode.length, work, shortest)) {
      found.push_back(keep(std::move(episode)));
    }
  }
  return found;
}

bool RecurringJobs::forget(const std::string& job) {
  const bool known =
      std::erase_if(memory_.episodes, [&](const Episode& one) { return one.job == job; }) > 0;
  changed_ = changed_ || known;
  return known;
}

void RecurringJobs::set_tasks(std::vector<TaskRun> tasks, WallTime now) {
  // Runs that have passed stay for a while, to name the episodes that they began.
  std::erase_if(tasks_, [&](const TaskRun& run) {
    const bool may_name = run.due > now - task_delay || (current_ && began_with(*current_, run));
    return run.due > now || !may_name;
  });
  tasks_.insert(tasks_.end(), tasks.begin(), tasks.end());
}

Episode RecurringJobs::keep(Episode episode) {
  auto& episodes = memory_.episodes;
  changed_ = true;
  const auto task =
      std::ranges::find_if(tasks_, [&](const TaskRun& run) { return began_with(episode, run); });
  const auto earlier = std::find_if(episodes.rbegin(), episodes.rend(), [&](const Episode& other) {
    const bool an_hour_ago = episode.start - other.start < 90min &&
                             forecast::in_step(other.start, episode.start, 1h, *zone_);
    return other.job == episode.job ||
           (alike_in_length(other, episode) &&
            (an_hour_ago || forecast::in_step(other.start, episode.start, 24h, *zone_)));
  });
  if (task != tasks_.end()) {
    episode.job = task->task;
    episode.is_task = true;
  } else if (earlier != episodes.rend()) {
    episode.job = earlier->job;
  } else if (episode.job.empty()) {
    episode.job = "job at " + format_time(episode.start).substr(11, 5) + " UTC";
  }
  episodes.insert(std::ranges::upper_bound(episodes, episode.start, {}, &Episode::start), episode);
  // An hourly job must not push a nightly one out.
  if (std::ranges::count(episodes, episode.job, &Episode::job) > 8)
    episodes.erase(std::ranges::find(episodes, episode.job, &Episode::job));
  if (episodes.size() > most_episodes) episodes.erase(episodes.begin());
  return episode;
}

std::optional<Prediction> RecurringJobs::next_after(WallTime time,
                                                    std::string_view only_job) const {
  std::map<std::string_view, std::vector<WallTime>> starts;
  std::map<std::string_view, const Episode*> latest;
  for (const Episode& episode : memory_.episodes) {
    if (!only_job.empty() && episode.job != only_job) continue;
    starts[episode.job].push_back(episode.start);
    latest[episode.job] = &episode;
  }
  std::optional<Prediction> first;
  const auto offer = [&](const Episode& episode, std::optional<WallTime> due) {
    if (due && *due > time && (!first || *due < first->due))
      first = {episode.job, *due, episode.length};
  };
  for (const auto& [job, episode] : latest) {
    if (!episode->is_task) offer(*episode, forecast::next_start(starts[job], time, *zone_));
  }
  for (const TaskRun& run : tasks_) {
    if (const auto known = latest.find(run.task); known != latest.end())
      offer(*known->second, run.due);
  }
  return first;
}

}  // namespace breakeven::warehouse

#include "controllers/warehouse/jobs/recurring.hpp"

#include <array>
#include <map>
#include <utility>

namespace breakeven::warehouse {
namespace {

constexpr std::size_t most_episodes = 96;
constexpr Duration longest_episode = 6h;
constexpr std::array<Duration, 3> job_periods{1h, 24h, std::chrono::days{7}};

constexpr Duration task_delay = 90s;

bool began_with(const Episode& episode, const TaskRun& run) {
  return episode.start >= run.due - 30s && episode.start <= run.due + task_delay;
}

// A job keeps its warehouse busy; a run of chance arrivals does not.
bool is_job(Duration length, Duration busy, Duration least) {
  return length >= least && length <= longest_episode && busy * 4 >= length * 3;
}

bool alike_in_length(const Episode& a, const Episode& b) {
  const Duration as_if = a.size && b.size ? scaled_runtime(a.length, *a.size, *b.size) : a.length;
  return std::max(as_if, b.length) < 2 * std::min(as_if, b.length);
}

// Whether `later` came a whole number of periods after `earlier`, give or take.
bool in_step(WallTime earlier, WallTime later, Duration period) {
  const Duration off = std::chrono::abs(later - earlier) % period;
  return std::min(off, period - off) <= std::min(RecurringJobs::lateness, period / 30);
}

// The latest start of this job is followed by another once it has kept the period twice.
std::optional<WallTime> next_start(const std::vector<WallTime>& starts, WallTime after) {
  for (const Duration period : job_periods) {
    const WallTime last = starts.back();
    WallTime earliest = last;  // In the period's phase, so that an early run is not missed.
    int kept = 0;
    for (const WallTime start : starts) {
      const auto periods = (last - start + period / 2) / period;
      if (periods < 1 || periods > 7 || !in_step(start, last, period)) continue;
      earliest = std::min(earliest, start + periods * period);
      kept += periods <= (period == 24h ? 3 : period == 1h ? 2 : 1) ? 1 : 0;
    }
    // Two starts an hour apart are often chance.
    if (kept < (period == 1h ? 2 : 1)) continue;
    const auto ahead = std::max<std::int64_t>(1, (after - earliest) / period + 1);
    // Two misses may be a weekend; after a third the job is gone.
    if (ahead <= 3) return earliest + ahead * period;
  }
  return std::nullopt;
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

std::vector<Episode> RecurringJobs::learn(std::span<const HistoryRow> rows, WallTime now) {
  std::vector<Episode> found;
  for (auto row = rows.begin(); row != rows.end();) {
    Episode episode{.start = row->start, .size = row->size};
    WallTime end = row->end;
    const HistoryRow* longest = &*row;
    Duration work{};
    for (; row != rows.end() && row->start < end + quiet; ++row) {
      end = std::max(end, row->end);
      work += row->execution;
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
    const bool an_hour_ago =
        episode.start - other.start < 90min && in_step(other.start, episode.start, 1h);
    return other.job == episode.job || (alike_in_length(other, episode) &&
                                        (an_hour_ago || in_step(other.start, episode.start, 24h)));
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

std::optional<Prediction> RecurringJobs::next_after(WallTime time) const {
  std::map<std::string_view, std::vector<WallTime>> starts;
  std::map<std::string_view, const Episode*> latest;
  for (const Episode& episode : memory_.episodes) {
    starts[episode.job].push_back(episode.start);
    latest[episode.job] = &episode;
  }
  std::optional<Prediction> first;
  const auto offer = [&](const Episode& episode, std::optional<WallTime> due) {
    if (due && *due > time && (!first || *due < first->due))
      first = {episode.job, *due, episode.length};
  };
  for (const auto& [job, episode] : latest) {
    if (!episode->is_task) offer(*episode, next_start(starts[job], time));
  }
  for (const TaskRun& run : tasks_) {
    if (const auto known = latest.find(run.task); known != latest.end())
      offer(*known->second, run.due);
  }
  return first;
}

}  // namespace breakeven::warehouse

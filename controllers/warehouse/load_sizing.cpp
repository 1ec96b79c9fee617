#include "controllers/warehouse/load_sizing.hpp"

#include <cmath>

#include "controllers/warehouse/reasons.hpp"

namespace breakeven {
namespace {

constexpr double usage_seconds = 120;
// A size must have been this much of the running cost ahead before we move to it.
constexpr Duration upsize_evidence = 90s;
constexpr Duration downsize_evidence = 150s;
// After this long with no work, whatever comes next is a stranger.
constexpr Duration load_memory = 2h;
constexpr Duration surge_lead = 45s;
constexpr Duration surge_trial = 10min;
constexpr std::size_t most_surges = 48;

// How far `time` lies from the same time of day as `other`.
Duration apart_in_day(WallTime time, WallTime other) {
  const Duration apart = std::chrono::abs(time - other) % 24h;
  return std::min<Duration>(apart, 24h - apart);
}

int most_clusters(const Sight& sight, const Terms& terms) {
  return terms.clusters ? terms.clusters->max : sight.clusters;
}

}  // namespace

bool is_runaway_queue(const Sight& sight, const Terms& terms) {
  const bool no_more_clusters = sight.clusters >= most_clusters(sight, terms);
  return sight.backlog() >= (no_more_clusters ? 1 : (sight.running + 1) / 2) && sight.backlog() > 0;
}

void LoadSizing::observe(const Sight& sight, Duration elapsed, const Terms& terms) {
  if (sight.busy() || (sight.resumed && *sight.resumed > sight.at.steady - elapsed))
    last_work_ = sight.at.steady;
  if (undo_for_queue(sight, terms)) return;
  if (sight.size != usage_.size) usage_ = {sight.size};
  const double seconds = to_seconds(elapsed);
  usage_.seconds += seconds;
  usage_.up += sight.up() ? seconds : 0;
  usage_.busy += sight.running > 0 ? seconds : 0;
  usage_.running += sight.running * seconds;
  usage_.queued += sight.backlog() * seconds;
  usage_.clusters += sight.clusters * seconds;
  if (usage_.seconds < usage_seconds) return;
  // A warehouse that is up only because of a lease, or that nobody uses, shows nothing about size.
  if (usage_.up > 0 && saw_work_since(sight.at.steady - 5min)) weigh(sight.at, terms);
  usage_ = {sight.size};
}

bool LoadSizing::undo_for_queue(const Sight& sight, const Terms& terms) {
  const Size from = memory_.size.value_or(terms.rest);
  const Size to = std::max(terms.rest, came_down_from_.value_or(terms.rest));
  if (from >= to || !is_runaway_queue(sight, terms)) {
    queue_since_.reset();
    return false;
  }
  if (!queue_since_) queue_since_ = sight.at;
  if (sight.at.steady < queue_since_->steady + 2s) return false;
  // Each downsize that fails waits twice as long before the next.
  const bool failed_again = sight.at.steady < no_downsize_until_ + 2 * caution_ + 30min;
  caution_ = failed_again ? std::min<Duration>(2 * caution_ + 10min, 24h) : 5min;
  no_downsize_until_ = sight.at.steady + caution_;
  remember_surge(queue_since_->wall - 10s, to);
  move_to(to, {&reason::downsize_undone,
               {{"queued", sight.queued}, {"running", sight.running}, {"from", from}, {"to", to}}});
  return true;
}

// Polls cannot tell a batch, whose warehouse stops sooner when it runs faster, from arrivals that
// keep it up regardless. Each side of the resting size assumes whichever favours the resting size.
std::optional<CreditsPerHour> LoadSizing::cost_at(Size size, const Terms& terms) const {
  const double stretch = std::pow(typical_speedup, index_of(usage_.size) - index_of(size));
  const double up = usage_.up / usage_.seconds;
  const double busy = usage_.busy / usage_.seconds;
  const double clusters = usage_.clusters / usage_.up;
  const double slots = cluster_slots * (terms.clusters ? terms.clusters->max : clusters);
  if (stretch > 1 && (usage_.running + usage_.queued) / usage_.up * stretch > 0.7 * slots)
    return std::nullopt;

  const bool as_batch = std::min(size, usage_.size) < terms.rest;
  const double new_busy =
      as_batch ? busy * stretch : 1 - std::pow(1 - std::min(busy, 0.99), stretch);
  const double old_busy = as_batch ? busy : std::min(busy, 0.99);
  // Paid minutes absorb a change in short work, and pass on a change in long work.
  const double new_up = std::cbrt(std::pow(new_busy, 3) + std::pow(up, 3) - std::pow(old_busy, 3));
  const double paid =
      as_batch ? new_up * clusters : std::min(1.0, new_up) * std::max(1.0, clusters * stretch);
  const double waiting =
      (usage_.running * stretch + usage_.queued * stretch * stretch) / usage_.seconds;
  return terms.rate(size) * paid + terms.prices.hour_value * waiting;
}

void LoadSizing::weigh(Now now, const Terms& terms) {
  const Size from = terms.sizes->clamp(memory_.size.value_or(terms.rest));
  const auto from_cost = cost_at(from, terms);
  const Duration span = from_seconds(usage_.seconds);
  if (!from_cost) return move_to(terms.sizes->clamp(size_at(index_of(from) + 1)), why_);
  // The evidence needed goes by an hour of being up, so that sparse work also adds up to a move.
  const CreditsPerHour scale = std::max(*from_cost, terms.rate(from) / 2);
  std::optional<Size> best;
  for (int i = index_of(terms.sizes->min); i <= index_of(terms.sizes->max); ++i) {
    const Size size = size_at(i);
    const auto cost = cost_at(size, terms);
    Lead& lead = leads_[i];
    if (lead.saving == Credits{}) lead.since = now.wall - span;
    // A lead must also beat the noise, which is a few percent.
    lead.saving =
        cost ? std::max(Credits{}, lead.saving + (*from_cost * 0.98 - *cost) * span) : Credits{};
    const bool allowed =
        size > from || (now.steady >= no_downsize_until_ && i >= index_of(from) - 2);
    if (!allowed || lead.saving <= scale * (size > from ? upsize_evidence : downsize_evidence))
      continue;
    if (!best || lead.saving > leads_[index_of(*best)].saving) best = size;
  }
  if (!best) return;
  if (index_of(*best) >= index_of(from) + 2) remember_surge(leads_[index_of(*best)].since, *best);
  move_to(*best, {&reason::load_size,
                  {{"running", Real(usage_.running / usage_.seconds)},
                   {"from", from},
                   {"from_cost", *from_cost * 1h},
                   {"to", *best},
                   {"to_cost", *cost_at(*best, terms) * 1h}}});
  if (*best < from) came_down_from_ = from;
}

void LoadSizing::keep_time(Now now, const Terms& terms) {
  const Duration memory = memory_.size > terms.rest ? 15min : load_memory;
  if (memory_.size && !surge_on_trial_ && !saw_work_since(now.steady - memory)) {
    move_to(terms.rest, {});
    memory_.size.reset();
  }
  const Size size = memory_.size.value_or(terms.rest);
  for (Surge& surge : memory_.surges) {
    if (surge_on_trial_ == surge.last && now.wall >= surge.last + surge_trial) {
      const bool came = size >= surge.size && saw_work_since(now.steady - surge_trial);
      surge.misses = came ? 0 : surge.misses + 1;
      surge_on_trial_.reset();
      changed_ = true;
    }
    if (now.wall + surge_lead < surge.last + 24h) continue;
    surge.last += std::chrono::floor<std::chrono::days>(now.wall + surge_lead - surge.last);
    if (now.wall > surge.last + 5min || surge.size <= memory_.size.value_or(terms.rest)) continue;
    expect(now, surge.size, surge.last);
    surge_on_trial_ = surge.last;
  }
  // Two misses may be a weekend.
  if (!surge_on_trial_)
    std::erase_if(memory_.surges, [](const Surge& surge) { return surge.misses > 2; });
}

void LoadSizing::learn(std::span<const HistoryRow> rows, const Terms& terms) {
  for (const HistoryRow& row : rows) {
    // Removing spill saves credits as well as time, so it justifies going above the resting size.
    const bool spilled = row.spilled && row.execution >= 2min;
    if (spilled || row.execution >= 10min) {
      remember_surge(row.start,
                     spilled ? std::max(terms.rest, size_at(index_of(row.size) + 1)) : terms.rest);
    }
  }
}

void LoadSizing::remember_surge(WallTime began, Size size) {
  auto& surges = memory_.surges;
  changed_ = true;
  const auto same = std::ranges::find_if(
      surges, [&](const Surge& surge) { return apart_in_day(began, surge.last) < 3min; });
  if (same != surges.end()) {
    if (surge_on_trial_ == same->last) surge_on_trial_.reset();
    *same = {began, std::max(size, same->size)};
  } else if (surges.size() < most_surges) {
    surges.push_back({began, size});
  }
}

void LoadSizing::expect(Now now, Size size, WallTime due) {
  move_to(size, {&reason::surge_expected, {{"size", size}, {"due", due}}});
  no_downsize_until_ = std::max(no_downsize_until_, now.steady + 4min);
}

void LoadSizing::restore(Memory memory, Now now) {
  memory_ = std::move(memory);
  if (memory_.size) last_work_ = now.steady;
}

void LoadSizing::move_to(Size size, Why why) {
  memory_.size = size;
  why_ = std::move(why);
  changed_ = true;
  leads_ = {};
  usage_ = {size};
  came_down_from_.reset();
  queue_since_.reset();
}

}  // namespace breakeven

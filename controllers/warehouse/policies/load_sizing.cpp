#include "controllers/warehouse/policies/load_sizing.hpp"

#include <cmath>

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

constexpr Duration usage_span = 2min;
// A size must have been this much of the running cost ahead before we move to it.
constexpr Duration evidence_towards_rest = 90s;
constexpr Duration evidence_away_from_rest = 150s;
constexpr double most_patience = 64;
constexpr Duration patience_half_life = 48h;
constexpr Duration long_run_half_life = 8h;
constexpr Duration surge_trial = 10min;

// Above the resting size it moves a step at a time, and no move skips the resting size.
SizeRange reach_from(Size from, const Terms& terms) {
  const Size least = size_at(index_of(from) - (from > terms.rest ? 1 : 2));
  const Size most = std::max(size_at(index_of(from) + 1), terms.rest);
  return {terms.sizes->clamp(least), terms.sizes->clamp(most)};
}

}  // namespace

void LoadSizing::observe(const Observation& seen, const Terms& terms) {
  if (seen.leased) {
    // Leased statements say nothing about the other work, and their time is not silence.
    last_work_ += seen.elapsed;
  } else {
    observe_work(seen, terms);
  }
  keep_time(seen.at, terms);
}

LoadProposal LoadSizing::propose(const Observation& seen, const Terms& terms) const {
  LoadProposal proposal;
  if (memory_.size) proposal.size = {*memory_.size, why_};
  if (seen.up()) {
    proposal.look_at = seen.next_look_at_load();
  } else if (memory_.size) {
    // Below the resting size, the work that wakes it may be too much for it.
    proposal.look_at = seen.at.steady + (seen.size < terms.rest ? 5s : 10s);
  }
  return proposal;
}

void LoadSizing::observe_work(const Observation& seen, const Terms& terms) {
  const Now now = seen.at;
  if (seen.saw_work()) last_work_ = now.steady;
  const Size size = memory_.size.value_or(terms.rest);
  const bool just_came_down =
      last_move_ && last_move_->to == size && now.steady < last_move_->at + 30min;
  const Size safe = std::max(terms.rest, just_came_down ? last_move_->from : terms.rest);
  if (const auto began = queue_.observe(seen, terms); began && size < safe) {
    follow_load(
        now, {size, safe, now.steady}, began->wall - 10s,
        {&reason::downsize_undone,
         {{"queued", seen.queued}, {"running", seen.running}, {"from", size}, {"to", safe}}});
    no_downsize_until_ = now.steady + from_seconds(300 * patience(size, safe));
    return;
  }
  usage_.add(seen, seen.elapsed);
  if (usage_.span() < usage_span) return;
  // A warehouse that is up only because of a lease, or that nobody uses, shows nothing about size.
  if (usage_.was_up() && saw_work_since(now.steady - 5min)) weigh(now, terms);
  const double fading = std::exp2(-to_seconds(usage_.span()) / to_seconds(patience_half_life));
  for (Real& step : memory_.patience) step = std::max(Real(1), step * fading);
  usage_.next_span();
}

double LoadSizing::patience(Size a, Size b) const {
  double most = 1;
  for (int i = index_of(std::min(a, b)); i < index_of(std::max(a, b)); ++i)
    most = std::max(most, memory_.patience[i].value());
  return most;
}

Size LoadSizing::best_in_long_run(const Terms& terms) {
  const double kept = std::exp2(-to_seconds(usage_.span()) / to_seconds(long_run_half_life));
  const CreditsPerHour overloaded =
      usage_.cost_at(terms.sizes->max, terms).value_or(CreditsPerHour{}) * 2;
  long_run_span_ = from_seconds(to_seconds(long_run_span_) * kept) + usage_.span();
  Size best = terms.rest;
  for (int i = index_of(terms.sizes->min); i <= index_of(terms.sizes->max); ++i) {
    long_run_[i] = long_run_[i] * kept +
                   usage_.cost_at(size_at(i), terms).value_or(overloaded) * usage_.span();
  }
  for (int i = index_of(terms.sizes->min); i <= index_of(terms.sizes->max); ++i) {
    if (long_run_[i] < long_run_[index_of(best)]) best = size_at(i);
  }
  return long_run_span_ >= 3h ? best : std::min(best, terms.rest);
}

void LoadSizing::weigh(Now now, const Terms& terms) {
  const Size from = terms.sizes->clamp(memory_.size.value_or(terms.rest));
  const auto from_cost = usage_.cost_at(from, terms);
  // Something else keeps the warehouse larger, and our own choice would not hold this load.
  if (!from_cost) {
    const Size to = terms.sizes->clamp(size_at(index_of(from) + 1));
    return move_to(to, {&reason::load_would_queue,
                        {{"running", usage_.running()}, {"from", from}, {"to", to}}});
  }
  // Long statements keep the size that they began at, so they are followed more slowly.
  const double minutes_each = std::clamp(1 / (60 * usage_.endings_a_second() + 1e-9), 1.0, 3.0);
  const CreditsPerHour scale = std::max(*from_cost, terms.rate(from) / 2) * minutes_each;
  home_ = best_in_long_run(terms);
  const SizeRange reach = reach_from(from, terms);
  std::optional<Size> best;
  for (int i = index_of(reach.min); i <= index_of(reach.max); ++i) {
    const Size size = size_at(i);
    const auto cost = usage_.cost_at(size, terms);
    Lead& lead = leads_[i];
    if (lead.saving == Credits{}) lead = {.since = now.wall - usage_.span()};
    // The first span may include the time before they started.
    lead.fewest_running = ++lead.spans > 2 ? std::min(lead.fewest_running, usage_.fewest_running())
                                           : usage_.fewest_running();
    lead.saving_each += terms.prices.hour_value * (1 - usage_.stretch(size, terms)) * usage_.span();
    const bool towards_home = size > from ? size <= home_ : size >= home_;
    // Any other lead must also beat the noise, which is a few percent.
    lead.saving =
        cost ? std::max(Credits{}, lead.saving + (*from_cost * (towards_home ? 1 : 0.98) - *cost) *
                                                     usage_.span())
             : Credits{};
    const bool towards_rest = size > from ? from < terms.rest : from > terms.rest;

    // Where it has long been best, long statements keep coming, so any gap between them will do.
    const bool buys_time =
        size > std::max(from, terms.rest) && !(towards_home && usage_.fewest_running() == 0);
    const Credits saving = !buys_time       ? lead.saving
                           : lead.spans > 1 ? lead.saving_on_new_work()
                                            : Credits{};
    const bool proven =
        saving > scale * (towards_home ? 1 : patience(from, size)) *
                     (towards_rest ? evidence_towards_rest : evidence_away_from_rest);
    const bool still_ahead = cost && cost < from_cost;
    if (!proven || !still_ahead || (size < from && now.steady < no_downsize_until_)) continue;
    if (!best || lead.saving > leads_[index_of(*best)].saving) best = size;
  }
  if (!best) return;
  follow_load(now, {from, *best, now.steady}, leads_[index_of(*best)].since,
              {&reason::load_size,
               {{"running", usage_.running()},
                {"from", from},
                {"from_cost", *from_cost * 1h},
                {"to", *best},
                {"to_cost", *usage_.cost_at(*best, terms) * 1h}}});
}

void LoadSizing::follow_load(Now now, Move move, WallTime began, Why why) {
  const bool up = move.to > move.from;
  const Duration since_last = last_move_ ? now.steady - last_move_->at : Duration::max();
  const bool same_way = last_move_ && (last_move_->to > last_move_->from) == up;
  if (last_move_ && !same_way) {
    // Only the steps that were crossed both ways.
    const int first = index_of(
        std::max(std::min(move.from, move.to), std::min(last_move_->from, last_move_->to)));
    const int last = index_of(
        std::min(std::max(move.from, move.to), std::max(last_move_->from, last_move_->to)));
    for (int i = first; i < last; ++i) {
      Real& step = memory_.patience[i];
      if (since_last < from_seconds(5400 * std::sqrt(step.value())))
        step = std::min(Real(most_patience), step * 3);
    }
  }
  // Steps up in quick succession are one surge.
  if (!same_way || since_last > 15min || !rising_since_) rising_since_ = began;
  if (up) memory_.surges.saw(*rising_since_, move.to);
  last_move_ = move;
  move_to(move.to, std::move(why));
}

void LoadSizing::keep_time(Now now, const Terms& terms) {
  if (expected_ && now.wall >= expected_->due + surge_trial) {
    const bool came =
        memory_.size >= expected_->size && saw_work_since(now.steady - surge_trial / 2);
    if (came) memory_.surges.saw(expected_->due, expected_->size);
    expected_.reset();
    changed_ = true;
  }
  // After a long silence, whatever comes next is a stranger. A size that has long been the best
  // is kept for a night.
  const Duration silence = memory_.size <= terms.rest ? 2h : memory_.size <= home_ ? 18h : 15min;
  if (memory_.size && !expected_ && now.steady >= no_downsize_until_ &&
      !saw_work_since(now.steady - silence)) {
    move_to(terms.rest, {});
    memory_.size.reset();
  }
  if (const auto surge = memory_.surges.take_due(now.wall)) {
    expected_ = surge;
    changed_ = true;
    if (surge->size <= memory_.size.value_or(terms.rest)) return;
    move_to(surge->size, {&reason::surge_expected, {{"size", surge->size}, {"due", surge->due}}});
    last_move_.reset();
    no_downsize_until_ = std::max(no_downsize_until_, now.steady + 4min);
  }
}

void LoadSizing::learn(std::span<const HistoryRow> rows, const Terms& terms) {
  for (const HistoryRow& row : rows) {
    // Removing spill saves credits as well as time, so it justifies going above the resting size.
    const bool spilled = row.spilled && row.execution >= 2min;
    if (!spilled && row.execution < 10min) continue;
    memory_.surges.saw(row.start, spilled ? terms.sizes->clamp(std::max(
                                                terms.rest, size_at(index_of(row.size) + 1)))
                                          : terms.rest);
    changed_ = true;
  }
}

void LoadSizing::restore(Memory memory, Now now) {
  memory_ = std::move(memory);
  memory_.patience.resize(size_count, Real(1));
  if (!memory_.size) return;
  last_work_ = now.steady;
  why_ = {&reason::load_size_resumed, {{"size", *memory_.size}}};
}

void LoadSizing::move_to(Size size, Why why) {
  memory_.size = size;
  why_ = std::move(why);
  changed_ = true;
  leads_ = {};
  queue_ = {};
}

}  // namespace breakeven::warehouse

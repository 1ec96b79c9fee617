// How a runner gets from proposals to a count.
#include "controllers/runner/abilities.hpp"
#include "controllers/runner/runner.hpp"
#include "core/fields.hpp"
#include "core/reasons/runner.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {
namespace {

// After a start, long enough to learn the rate of arrivals and for leases to be renewed.
constexpr Duration warm_up = 3min;

}  // namespace

void Runner::steer(Tick& tick) {
  const SteadyTime now = tick.now.steady;
  if (!fresh(now)) {
    const SteadyTime since = std::max(pool_.asked(), *woke_);
    if (pool_.seen() || poll_backoff_.failures() >= 3) {
      const std::string problem = poll_problem_.empty() ? "no reply" : poll_problem_;
      hold(tick, {&reason::reading_stale, {{"age", now - since}, {"problem", problem}}});
    }
    return;
  }
  runner::Proposal wanted = runner::arbitrate(claims(tick.now));
  const auto rescue = stranded(tick);
  if (rescue && rescue->count > wanted.count) wanted = *rescue;
  const bool halted = frozen(tick) && authority() == Authority::automatic;
  const int current = watch_.count().value_or(wanted.count);
  wanted_ = wanted.count;
  if (pause_ && pause_->alerted) {
    if (wanted.count > current) grow(tick, wanted);
  } else if (halted) {
    hold(tick, why_frozen(tick));
  } else if (runner::runs_on<AdvicePlatform>(settings_)) {
    advise(tick, wanted);
  } else if (!watch_.count()) {
    grow_blindly(tick, wanted);
  } else if (wanted.count > current) {
    grow(tick, wanted);
  } else if (paused_by_others() && authority() == Authority::automatic) {
    wanted_ = current;
    hold(tick, {&reason::paused_outside, {{"count", current}}});
  } else if (!pool_.gap().empty() && (wanted.count < current || !pin().count) &&
             !watch_.state().zeroed) {
    if (!pin().count) wanted_ = current;
    hold(tick, {&reason::load_unknown, {{"problem", pool_.gap()}}});
  } else if (wanted.count < current) {
    shrink(tick, wanted);
  } else if (!pause_) {
    forget_what_was_said(tick.now.wall);
    hold(tick, wanted.why);
  }
  if (!scale_in_ && !rescue) guard_busy_instances(tick);
}

runner::Claims Runner::claims(Now now) const {
  const runner::Load load = load_.value_or(runner::Load{});
  // With no instance left, only a queue or an execution could show that one is needed again.
  const bool can_wake = settings_.address->queue || runner::knows_agent(settings_);
  const int minimum = std::max(settings_.count.min, can_wake ? 0 : 1);
  runner::Claims claims{
      .hands_off = watch_.hands_off(now.wall, settings_.count.min),
      .raised = watch_.raised(now.wall, settings_.count.max),
      .minimum = {minimum,
                  {&reason::count_at_minimum,
                   {{"busy", load.busy}, {"queued", load.queued}, {"count", minimum}}}},
      .maximum = settings_.count.max};
  if (pin().count) claims.pinned = {*pin().count, why_overridden()};
  if (pin().rest && !watch_.state().zeroed) claims.pinned = {settings_.count.min, why_overridden()};
  for (auto& floor : {reserved(), runner::scheduled_count(now.wall, settings_)}) {
    if (floor) claims.floors.push_back(*floor);
  }
  if (load_)
    planner_.propose(load, pool_.ready(), watch_.count().value_or(0), settings_, claims.floors);
  return claims;
}

Authority Runner::authority() const {
  return pin().count || pin().rest ? Authority::person : Authority::automatic;
}

void Runner::grow(Tick& tick, const runner::Proposal& wanted) {
  if (dry_run() && !worth_saying(tick.now, wanted.count)) {
    hold(tick, wanted.why);
    return;
  }
  const int from = *watch_.count();
  set_count(tick, wanted.count, runner::because(reason::scale_out, from, wanted.count, wanted.why));
}

// With no way to read the count, any count below the maximum might be a scale-in.
void Runner::grow_blindly(Tick& tick, const runner::Proposal& wanted) {
  const int count = std::max(wanted.count, settings_.count.max);
  if (runner::lists_instances(settings_)) {
    hold(tick, {&reason::load_unknown, {{"problem", pool_.gap()}}});
  } else if (wanted.count > settings_.count.min && (!dry_run() || said_.count != count)) {
    set_count(tick, count, {&reason::count_unknown, {{"needed", wanted.count}, {"count", count}}});
  } else {
    hold(tick, wanted.why);
  }
}

void Runner::shrink(Tick& tick, const runner::Proposal& wanted) {
  const SteadyTime now = tick.now.steady;
  const int current = *watch_.count();
  const auto wait = [&](Why why) {
    why.facts.push_back({"count", wanted.count});
    why.facts.push_back({"current", current});
    hold(tick, std::move(why));
  };
  if (!runner::can_prove_idle(settings_)) return wait({&reason::idleness_unknown});
  if (pause_ || writing()) return;
  if (std::string obstacle = obstacle_to_shrinking(now); !obstacle.empty()) {
    return wait({&reason::scale_in_waits, {{"obstacle", std::move(obstacle)}}});
  }
  auto cut = runner::deepest_cut(now, pool_, current, wanted.count, settings_);
  if (!cut) return wait({&reason::instances_busy});
  // A person who asks for fewer instances has accepted a short pause, but not a killed task.
  const bool priced = authority() == Authority::automatic || !(settings_.pause || pool_.paused());
  if (auto why = priced ? runner::too_dear(*cut, pool_, settings_) : std::nullopt) {
    return wait(std::move(*why));
  }
  // Scale-ins are batched, but one that is still starting must be cancelled before it takes work.
  const bool cancels = cut->ready_victims < cut->from - cut->to;
  if (authority() == Authority::automatic && now < next_scale_in_ && !cancels) return;
  if (now < scale_in_backoff_.until()) {
    return wait({&reason::scale_in_waits, {{"obstacle", "the last attempt failed"}}});
  }
  if (settings_.pause && authority() == Authority::automatic && !dry_run() &&
      !pause_quota_.take(now))
    return;
  begin_scale_in(tick, std::move(*cut), wanted);
}

std::string Runner::obstacle_to_shrinking(SteadyTime now) const {
  const bool automatic = authority() == Authority::automatic;
  const int current = *watch_.count();
  if (pool_.reading().deploying) return "a deployment is under way";
  if (!leases().empty() && (automatic || settings_.pause)) return "a job holds a lease";
  if (automatic && now < *woke_ + warm_up) return "the daemon has only just started";
  if (pool_.reading().desired.value_or(current) != current ||
      (runner::lists_instances(settings_) && pool_.size() + pool_.unplaced() != current)) {
    return "the platform has not caught up with the last change";
  }
  return {};
}

void Runner::advise(Tick& tick, const runner::Proposal& wanted) {
  const int current = pool_.size() > 0 ? pool_.size() : said_.count.value_or(settings_.count.min);
  if (wanted.count == pool_.size()) forget_what_was_said(tick.now.wall);
  const bool lower = wanted.count < current;
  const bool known = load_ && pool_.gap().empty();
  if (wanted.count != current && (known || !lower || pin().count) &&
      worth_saying(tick.now, wanted.count)) {
    note(tick, runner::because(lower ? reason::count_advised_lower : reason::count_advised, current,
                               wanted.count, wanted.why));
    said_ = {wanted.count, tick.now.wall};
    save(tick, "runner_said", "", to_fields(said_));
  }
  if (paused_by_others()) {
    hold(tick, {&reason::paused_outside, {{"count", current}}});
  } else {
    hold(tick, known ? wanted.why : Why{&reason::load_unknown, {{"problem", pool_.gap()}}});
  }
}

// Nothing changes when a count is only said, so each is said once, and people get time to act.
bool Runner::worth_saying(Now now, int count) const {
  if (!said_.count || pin().count) return count != said_.count;
  const Duration since = std::chrono::abs(now.wall - said_.at);
  const bool advice = runner::runs_on<AdvicePlatform>(settings_);
  if (count > *said_.count) return !advice || since >= settings_.start_delay;
  return count < *said_.count && since >= (advice ? 30min : 5min);
}

// Once the count is right as it is, the same need is news again when it returns.
void Runner::forget_what_was_said(WallTime now) {
  if (std::chrono::abs(now - said_.at) >= 30min) said_ = {};
}

bool Runner::set_count(Tick& tick, int count, Why why) {
  const Admission admission =
      write(tick, SetCount{settings_.address, count}, authority(), std::move(why));
  if (admission == Admission::sent) watch_.on_asked(count);
  if (admission == Admission::printed) said_ = {count, tick.now.wall};
  return admission == Admission::sent;
}

}  // namespace breakeven

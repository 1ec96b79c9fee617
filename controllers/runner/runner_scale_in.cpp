// The sequence that lowers a runner's count without stopping a task.
#include "controllers/runner/abilities.hpp"
#include "controllers/runner/runner.hpp"
#include "core/fields.hpp"
#include "core/reasons/runner.hpp"

namespace breakeven {
namespace {

constexpr Duration between_scale_ins = 1min;
constexpr Duration preparation_limit = 1min;
// Work that keeps moving between instances is not about to leave one idle.
constexpr int most_protections = 3;

bool contains(const runner::Ids& ids, const std::string& id) {
  return std::ranges::find(ids, id) != ids.end();
}

}  // namespace

void Runner::begin_scale_in(Tick& tick, runner::Cut cut, const runner::Proposal& wanted) {
  if (dry_run()) return print_scale_in(tick, cut, wanted);
  if (!tick.gate.open() || tick.gate.stopping()) return;
  scale_in_ = {.cut = std::move(cut), .began = tick.now.wall, .started = tick.now.steady};
  save(tick, "runner_scale_in", "", to_fields(*scale_in_));
}

void Runner::print_scale_in(Tick& tick, const runner::Cut& cut, const runner::Proposal& wanted) {
  // Which instances are idle keeps changing, so only a deeper cut is news.
  const bool shallower = said_.count && *said_.count < cut.to;
  if (shallower || !worth_saying(tick.now, cut.to)) return hold(tick, wanted.why);
  if (runner::picks_victims(settings_)) {
    set_protection(tick, runner::protect_all_but(cut.victims, pool_), authority());
  }
  const bool pauses = settings_.pause && !pool_.paused();
  if (pauses) {
    write(tick, SetPaused{settings_.address, true}, authority(),
          {&reason::runner_pausing, {{"limit", settings_.max_pause}}});
  }
  set_count(tick, cut.to, why_scale_in(cut, wanted));
  if (pauses) {
    write(tick, SetPaused{settings_.address, false}, Authority::undo,
          {&reason::runner_resuming, {{"duration", Duration{}}}});
  }
}

Why Runner::why_scale_in(const runner::Cut& cut, const runner::Proposal& wanted) const {
  Why why = runner::because(reason::scale_in, cut.from, cut.to, wanted.why);
  why.facts.push_back({"saving", settings_.instance_hour_cost * 1h * (cut.from - cut.to)});
  return why;
}

void Runner::continue_scale_in(Tick& tick) {
  const SteadyTime now = tick.now.steady;
  if (writing()) return;
  if (scale_in_->lowered) return await_victims(tick);
  if (scale_in_->inherited) return end_scale_in(tick, "the daemon restarted");
  if (tick.gate.stopping()) return end_scale_in(tick, "the daemon is stopping");
  if (dry_run() || !pool_.seen()) return end_scale_in(tick, "the config changed");
  if (!tick.gate.open()) return end_scale_in(tick, "the store cannot be written");
  if (frozen(tick) && authority() == Authority::automatic) {
    return end_scale_in(tick, "automatic changes are frozen");
  }
  // The second half of a pause is kept for the victims to stop, and for the resume.
  if (now >= (pause_ ? pause_->started + settings_.max_pause / 2
                     : scale_in_->started + preparation_limit)) {
    scale_in_backoff_.fail(now, {});
    return end_scale_in(tick, "it was not confirmed in time that the instances are idle");
  }
  if (watch_.count() != scale_in_->cut.from) return end_scale_in(tick, "someone else changed it");
  if (const std::string obstacle = obstacle_to_shrinking(now); !obstacle.empty()) {
    return end_scale_in(tick, obstacle);
  }
  // Each step rests on a reading that was asked for after the step before.
  if (polling_ || pool_.asked() < std::max(settled_at(), scale_in_->started)) return;
  if (!pool_.gap().empty()) return end_scale_in(tick, pool_.gap());
  if (paused_by_others() && authority() == Authority::automatic) {
    return end_scale_in(tick, "someone else has paused the runner");
  }
  take_next_step(tick, runner::arbitrate(claims(tick.now)));
}

void Runner::take_next_step(Tick& tick, const runner::Proposal& wanted) {
  const SteadyTime now = tick.now.steady;
  runner::ScaleIn& sequence = *scale_in_;
  auto cut = runner::deepest_cut(now, pool_, sequence.cut.from, wanted.count, settings_,
                                 sequence.cut.victims);
  if (!cut || !runner::can_prove_idle(settings_)) {
    return end_scale_in(tick, "work arrived before the instances could be stopped");
  }
  sequence.cut = std::move(*cut);

  const bool exposed = std::ranges::any_of(pool_.members(), [&](const runner::Member& member) {
    const bool victim = contains(sequence.cut.victims, member.id);
    return victim == contains(sequence.keepers, member.id) || (victim && member.is_protected);
  });
  if (exposed && runner::picks_victims(settings_)) {
    if (sequence.protections == most_protections) {
      return end_scale_in(tick, "work keeps moving between the instances");
    }
    if (set_protection(tick, runner::protect_all_but(sequence.cut.victims, pool_), authority())) {
      ++sequence.protections;
    }
    return;
  }

  if (settings_.pause) {
    if (!pause_ && !pool_.paused()) return begin_pause(tick);
    // The reading that first shows the pause may have counted tasks a moment before it.
    sequence.paused_seen = pool_.paused() ? std::min(sequence.paused_seen, now) : never;
    if (pool_.asked() < sequence.paused_seen) return;
    if (!runner::instances_report(settings_) && pool_.reading().finishing) return;
  }
  // A reading that was slow to come leaves too long a time for a task to start unseen.
  if (!settings_.pause && now > pool_.asked() + runner::command_lag) return;
  if (set_count(tick, sequence.cut.to, why_scale_in(sequence.cut, wanted))) {
    sequence.lowered = true;
    save(tick, "runner_scale_in", "", to_fields(sequence));
  }
}

// The pause and the keepers' protection must last until the victims take no more tasks.
void Runner::await_victims(Tick& tick) {
  const runner::Cut cut = scale_in_->cut;
  const bool seen = pool_.seen() && pool_.asked() >= settled_at();
  const bool listed = runner::lists_instances(settings_) || runner::instances_report(settings_);
  const SteadyTime now = tick.now.steady;
  if (seen && watch_.count() <= cut.to && (listed ? pool_.size() <= cut.to : !pause_)) {
    scale_in_->gone_seen = std::min(scale_in_->gone_seen, now);
  }
  const SteadyTime deadline = pause_ ? pause_->started + settings_.max_pause * 3 / 4
                                     : scale_in_->started + 2 * preparation_limit;
  // A daemon that is about to exit cannot wait, as nobody would be left to resume.
  if (tick.gate.stopping()) return end_scale_in(tick);
  if (scale_in_->gone_seen != never) {
    // A platform shows an instance as stopping a little before it signals it.
    if (pause_ && now < std::min(deadline, scale_in_->gone_seen + runner::command_lag)) return;
    scale_in_backoff_.succeed();
    return end_scale_in(tick);
  }
  if (now < deadline) return;
  // Once tasks start again, a victim that the platform has yet to stop is no longer safe to lose.
  const bool undo = pause_ && runner::lists_instances(settings_) && !scale_in_->inherited &&
                    !dry_run() && settings_.count.contains(cut.from);
  if (listed) scale_in_backoff_.fail(tick.now.steady, {});
  end_scale_in(tick);
  if (undo) set_count(tick, cut.from, {&reason::scale_in_undone, {{"from", cut.from}}});
}

void Runner::on_scale_in_failure(Tick& tick, const Action& action, const Failure& failure) {
  // A count that may have landed is treated as if it had.
  if (std::holds_alternative<SetCount>(action) && failure.fault == Fault::unknown_outcome) return;
  scale_in_backoff_.fail(tick.now.steady, failure);
  end_scale_in(tick, failure.message);
}

void Runner::end_scale_in(Tick& tick, const std::string& obstacle) {
  if (!obstacle.empty()) {
    note(tick,
         {&reason::scale_in_abandoned, {{"from", scale_in_->cut.from}, {"obstacle", obstacle}}});
  }
  scale_in_.reset();
  erase(tick, "runner_scale_in", "");
  next_scale_in_ = tick.now.steady + between_scale_ins;
}

}  // namespace breakeven

// How a runner guards its busy instances against other people's scale-ins.
#include "controllers/runner/abilities.hpp"
#include "controllers/runner/runner.hpp"
#include "core/fields.hpp"
#include "core/reasons/runner.hpp"

namespace breakeven {

void Runner::guard_busy_instances(Tick& tick) {
  if (!runner::picks_victims(settings_) || !watch_.count()) return;
  const int count = *watch_.count();
  const bool resting = pin().rest && count <= settings_.count.min && pool_.size() <= count;
  const bool let_go = deployment_overdue(tick) || resting;
  // An older reading may not show the last change of protection.
  if (writing() || pool_.asked() < settled_at()) return;
  runner::ProtectionChange change =
      let_go ? runner::release_all(pool_)
             : runner::protect_busy(tick.now.steady, pool_, count, settings_);
  if (frozen(tick)) change.protect.clear();
  if (dry_run()) {
    change.release.clear();
    const auto printed = [&](const std::string& id) {
      return std::ranges::find(protections_printed_, id) != protections_printed_.end();
    };
    std::erase_if(change.protect, printed);
    if (change.protect.empty()) return;
    std::erase_if(protections_printed_, [&](const std::string& id) {
      return std::ranges::find(pool_.members(), id, &runner::Member::id) == pool_.members().end();
    });
    protections_printed_.insert(protections_printed_.end(), change.protect.begin(),
                                change.protect.end());
  }
  if (change.protect.empty() && change.release.empty()) return;
  const Authority authority = change.protect.empty() ? Authority::undo : Authority::automatic;
  set_protection(tick, std::move(change), authority);
}

bool Runner::deployment_overdue(Tick& tick) {
  // A deletion cost holds up nothing.
  if (!pool_.reading().deploying || !runner::runs_on<EcsPlatform>(settings_)) {
    if (deploying_since_) erase(tick, "runner_deployment", "");
    deploying_since_.reset();
    deployment_alerted_ = false;
    return false;
  }
  if (!deploying_since_ || tick.now.wall < *deploying_since_) {
    deploying_since_ = tick.now.wall;
    save(tick, "runner_deployment", "", {{"since", stored::pack(tick.now.wall)}});
  }
  if (tick.now.wall < *deploying_since_ + settings_.max_deploy_delay) return false;
  const auto held = std::ssize(runner::release_all(pool_).release);
  if (held > 0 && !dry_run() && !std::exchange(deployment_alerted_, true)) {
    note(tick,
         {&reason::deployment_overdue, {{"limit", settings_.max_deploy_delay}, {"count", held}}});
  }
  return true;
}

// Protection is routine, so only a dry run, which has to explain what it prints, journals it.
bool Runner::set_protection(Tick& tick, runner::ProtectionChange change, Authority authority) {
  Why why;
  if (dry_run()) why = {&reason::instances_protected, {{"count", std::ssize(change.protect)}}};
  SetProtection action{settings_.address, std::move(change.protect), std::move(change.release),
                       runner::protection_expiry};
  return write(tick, std::move(action), authority, std::move(why)) == Admission::sent;
}

// Below the number of protected instances, a count turns any lapse or release of protection into a
// scale-in with no pause. So it is raised to that number first, and then lowered the safe way.
std::optional<runner::Proposal> Runner::stranded(const Tick& tick) const {
  const int count = std::min(runner::held_instances(pool_, settings_), settings_.count.max);
  if (count <= watch_.count().value_or(count) || pool_.asked() < settled_at() || dry_run() ||
      watch_.state().zeroed || (frozen(tick) && authority() == Authority::automatic)) {
    return {};
  }
  // Having yielded the count, we touch it only at the last moment, to save running tasks.
  const bool yielded = watch_.hands_off(tick.now.wall, settings_.count.min).has_value();
  if (yielded && !runner::protection_lapsing(tick.now.steady, pool_)) return {};
  return runner::Proposal{count, {&reason::instances_stranded, {{"count", count}}}};
}

}  // namespace breakeven

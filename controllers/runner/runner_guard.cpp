// How a runner guards its busy instances against other people's scale-ins.
#include "controllers/engine/fields.hpp"
#include "controllers/runner/abilities.hpp"
#include "controllers/runner/reasons.hpp"
#include "controllers/runner/runner.hpp"

namespace breakeven {

void Runner::guard_busy_instances(Turn& turn) {
  if (!runner::picks_victims(settings_) || !watch_.count()) return;
  const int count = *watch_.count();
  const bool resting = pin().rest && count <= settings_.count.min && fleet_.size() <= count;
  const bool let_go = deployment_overdue(turn) || resting;
  // An older reading may not show the last change of protection.
  if (writing() || fleet_.asked() < settled_at()) return;
  runner::ProtectionChange change =
      let_go ? runner::release_all(fleet_)
             : runner::protect_busy(turn.now.steady, fleet_, count, settings_);
  if (frozen(turn)) change.protect.clear();
  if (dry_run()) {
    change.release.clear();
    const auto printed = [&](const std::string& id) {
      return std::ranges::find(protections_printed_, id) != protections_printed_.end();
    };
    std::erase_if(change.protect, printed);
    if (change.protect.empty()) return;
    std::erase_if(protections_printed_, [&](const std::string& id) {
      return std::ranges::find(fleet_.members(), id, &runner::Member::id) == fleet_.members().end();
    });
    protections_printed_.insert(protections_printed_.end(), change.protect.begin(),
                                change.protect.end());
  }
  if (change.protect.empty() && change.release.empty()) return;
  const Authority authority = change.protect.empty() ? Authority::undo : Authority::automatic;
  set_protection(turn, std::move(change), authority);
}

bool Runner::deployment_overdue(Turn& turn) {
  // A deletion cost holds up nothing.
  if (!fleet_.reading().deploying || !runner::runs_on<EcsPlatform>(settings_)) {
    if (deploying_since_) erase(turn, "runner_deployment", "");
    deploying_since_.reset();
    deployment_alerted_ = false;
    return false;
  }
  if (!deploying_since_ || turn.now.wall < *deploying_since_) {
    deploying_since_ = turn.now.wall;
    save(turn, "runner_deployment", "", {{"since", stored::pack(turn.now.wall)}});
  }
  if (turn.now.wall < *deploying_since_ + settings_.max_deploy_delay) return false;
  const auto held = std::ssize(runner::release_all(fleet_).release);
  if (held > 0 && !dry_run() && !std::exchange(deployment_alerted_, true)) {
    note(turn,
         {&reason::deployment_overdue, {{"limit", settings_.max_deploy_delay}, {"count", held}}});
  }
  return true;
}

// Protection is routine, so only a dry run, which has to explain what it prints, journals it.
bool Runner::set_protection(Turn& turn, runner::ProtectionChange change, Authority authority) {
  Why why;
  if (dry_run()) why = {&reason::instances_protected, {{"count", std::ssize(change.protect)}}};
  SetProtection action{settings_.address, std::move(change.protect), std::move(change.release),
                       runner::protection_expiry};
  return write(turn, std::move(action), authority, std::move(why)) == Admission::sent;
}

// Below the number of protected instances, a count turns any lapse or release of protection into a
// scale-in with no pause. So it is raised to that number first, and then lowered the safe way.
std::optional<runner::Proposal> Runner::stranded(const Turn& turn) const {
  const int count = std::min(runner::held_instances(fleet_, settings_), settings_.count.max);
  if (count <= watch_.count().value_or(count) || fleet_.asked() < settled_at() || dry_run() ||
      watch_.state().zeroed || (frozen(turn) && authority() == Authority::automatic)) {
    return {};
  }
  // Having yielded the count, we touch it only at the last moment, to save running tasks.
  const bool yielded = watch_.hands_off(turn.now.wall, settings_.count.min).has_value();
  if (yielded && !runner::protection_lapsing(turn.now.steady, fleet_)) return {};
  return runner::Proposal{count, {&reason::instances_stranded, {{"count", count}}}};
}

}  // namespace breakeven

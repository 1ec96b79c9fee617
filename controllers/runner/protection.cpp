#include "controllers/runner/protection.hpp"

#include <algorithm>

#include "controllers/runner/abilities.hpp"

namespace breakeven::runner {

ProtectionChange protect_busy(SteadyTime now, const Pool& pool, int desired,
                              const RunnerSettings& settings) {
  const bool ecs = runs_on<EcsPlatform>(settings);
  // An idle instance keeps its protection for a while, as work tends to return, unless the platform
  // is waiting to stop one.
  const bool awaited = pool.reading().deploying || pool.size() > desired;
  const Duration kept = awaited ? 0s : protection_expiry / 2;
  ProtectionChange change;
  std::vector<const Member*> bare;
  Ids held;
  int protected_count = 0;
  bool renewal_due = false;
  for (const Member& member : pool.members()) {
    // One that has fallen silent may well be busy.
    const bool busy = member.busy() || (member.answered && !member.tasks);
    const bool idle = member.tasks ? !busy : member.starting;
    if (!member.is_protected) {
      if (busy) bare.push_back(&member);
    } else if (idle && now >= std::max(member.busy_at, member.protected_at) + kept) {
      change.release.push_back(member.id);
    } else {
      ++protected_count;
      if (!busy) continue;
      held.push_back(member.id);
      renewal_due |= ecs && now >= member.protected_at + protection_expiry / 2;
    }
  }
  // ECS refuses to protect more instances than the desired count. A deployment stops the oldest.
  const int room = ecs ? desired - protected_count : pool.size();
  if (renewal_due && room >= 0) change.protect = std::move(held);
  std::ranges::sort(bare, {}, [](const Member* one) { return std::pair(one->born, one); });
  for (int i = 0; i < room && i < std::ssize(bare); ++i) change.protect.push_back(bare[i]->id);
  return change;
}

int held_instances(const Pool& pool, const RunnerSettings& settings) {
  if (!runs_on<EcsPlatform>(settings)) return 0;
  // A deployment rightly runs more instances than the count, but cannot protect more.
  return static_cast<int>(std::ranges::count_if(pool.members(), [&](const Member& one) {
    return one.is_protected || (one.busy() && !pool.reading().deploying);
  }));
}

bool protection_lapsing(SteadyTime now, const Pool& pool) {
  return std::ranges::any_of(pool.members(), [&](const Member& one) {
    return one.busy() && now >= one.protected_at + protection_expiry - 2min;
  });
}

ProtectionChange release_all(const Pool& pool) {
  ProtectionChange change;
  for (const Member& member : pool.members()) {
    if (member.is_protected) change.release.push_back(member.id);
  }
  return change;
}

ProtectionChange protect_all_but(const Ids& victims, const Pool& pool) {
  ProtectionChange change;
  for (const Member& member : pool.members()) {
    if (std::ranges::find(victims, member.id) == victims.end()) {
      change.protect.push_back(member.id);
    } else if (member.is_protected) {
      change.release.push_back(member.id);
    }
  }
  return change;
}

}  // namespace breakeven::runner

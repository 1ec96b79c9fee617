#include <algorithm>

#include "simulation/runner.hpp"

namespace breakeven::sim {

void Runner::set_count(int desired) {
  desired_ = desired;
  settle();
}

std::optional<Failure> Runner::protect(const std::vector<std::string>& protect,
                                       const std::vector<std::string>& release, Duration expiry) {
  for (const std::string& id : release) {
    if (Instance* instance = find(id)) instance->protected_until = {};
  }
  std::optional<Failure> failure;
  for (const std::string& id : protect) {
    Instance* instance = find(id);
    if (instance == nullptr || instance->signalled) continue;
    const auto others = std::ranges::count_if(instances_, [&](const Instance& other) {
      return &other != instance && !other.signalled && other.protected_until > now_;
    });
    if (!spec_.kubernetes && others >= desired_) {
      failure = Failure{Fault::deployment_blocked, "DEPLOYMENT_BLOCKED"};
      break;
    }
    // A deletion cost stays until it is changed.
    instance->protected_until = now_ + (spec_.kubernetes ? std::chrono::years{10} : expiry);
  }
  settle();
  return failure;
}

void Runner::deploy() {
  for (Instance& instance : instances_) instance.outdated = true;
  settle();
}

bool Runner::deploying() const { return count_live(true) > 0; }

Instance* Runner::find(std::string_view id) {
  const auto found = std::ranges::find(instances_, id, &Instance::id);
  return found == instances_.end() ? nullptr : &*found;
}

int Runner::count_live(bool outdated) const {
  return static_cast<int>(std::ranges::count_if(instances_, [&](const Instance& instance) {
    return !instance.signalled && instance.outdated == outdated;
  }));
}

// The platform's scheduler: it keeps `desired` current instances, and old ones only until then.
void Runner::reconcile() {
  while (count_live(false) < desired_) launch(spec_.start_delay);
  while (count_live(false) > desired_) {
    Instance* victim = choose_victim(false);
    if (victim == nullptr) break;
    stop(*victim);
  }
  while (deploying() && ready() > desired_) {
    Instance* victim = choose_victim(true);
    if (victim == nullptr) break;
    stop(*victim);
  }
}

void Runner::launch(Duration delay) {
  ++last_serial_;
  ++totals_.launched;
  instances_.push_back({.id = spec_.name + "-" + std::to_string(last_serial_),
                        .serial = last_serial_,
                        .launched = now_,
                        .ready_at = now_ + delay});
}

// A random one among those that the platform would stop first.
Instance* Runner::choose_victim(bool outdated) {
  std::vector<Instance*> first;
  int first_rank = 0;
  for (Instance& instance : instances_) {
    const bool is_protected = instance.protected_until > now_;
    if (instance.signalled || instance.outdated != outdated) continue;
    if (is_protected && !spec_.kubernetes) continue;
    const int rank = !spec_.kubernetes || instance.ready_at > now_ ? 0 : is_protected ? 2 : 1;
    if (first.empty() || rank < first_rank) {
      first.clear();
      first_rank = rank;
    }
    if (rank == first_rank) first.push_back(&instance);
  }
  return first.empty() ? nullptr : first[random_.between(0, static_cast<int>(first.size()) - 1)];
}

void Runner::stop(Instance& victim) {
  victim.signalled = now_ + spec_.signal_delay;
  unsignalled_.push_back(victim.serial);
  if (on_stop_) on_stop_(victim);
}

void Runner::remove_stopped() {
  std::erase_if(instances_, [&](const Instance& instance) {
    if (instance.signalled.value_or(end_of_time) > now_) return false;
    if (std::erase(unsignalled_, instance.serial) > 0 && on_stop_) on_stop_(instance);
    if (instance.tasks == 0) return true;
    if (*instance.signalled + spec_.stop_timeout > now_) return false;
    totals_.killed += instance.tasks;
    std::erase_if(running_, [&](const Running& task) { return task.id == instance.serial; });
    std::ranges::make_heap(running_, Later{});
    return true;
  });
}

}  // namespace breakeven::sim

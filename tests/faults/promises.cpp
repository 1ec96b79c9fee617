#include "tests/faults/trial.hpp"

namespace breakeven::sim {

void Trial::fail(const std::string& what) {
  if (broken_) return;
  broken_ = what;
  note("BROKEN", what);
}

void Trial::watch() {
  daemon_.keep_log = false;
  daemon_.on_step = [this](const Output& output) {
    // Steps that write are few, and are where a crash hurts.
    const bool matters =
        output.batch != 0 || std::ranges::any_of(output.commands, is_write, &Command::action);
    if (daemon_.now() < storm_end_ && random_.chance(crash_ * (matters ? 8 : 1))) {
      // Before its output is acted on, or just after.
      if (random_.chance(0.5)) {
        crash();
        return;
      }
      daemon_.after(0s, [this] { crash(); });
    }
    for (const Decision& decision : output.decisions) {
      // An override is for the warehouse that the daemon knew when it was set.
      if (decision.reason == "warehouse_recreated") forget(decision.target);
      if (decision.reason == "setting_yielded") yielded_.insert(decision.target);
      notes_.emplace_back(daemon_.now(),
                          decision.target + " " + decision.reason + ": " + sentence_of(decision));
    }
    for (const Command& command : output.commands) {
      if (is_write(command.action)) check_write(command);
    }
  };
  daemon_.on_answer = [this](const Command& command, Answer& answer) { observe(command, answer); };
  daemon_.every(daemon_.now(), 15s, [this] { check_acknowledged(); });
  for (auto& [name, runner] : daemon_.runners()) {
    runner.watch_stops([this, &target = name](const Instance& one) { check_stop(target, one); });
  }
}

void Trial::observe(const Command& command, Answer& answer) {
  auto* rows = std::get_if<std::vector<WarehouseReading>>(&answer);
  if (rows != nullptr && daemon_.now() < storm_end_ && random_.chance(loss_ / 5)) {
    ++tally_["unreadable cells"];
    for (WarehouseReading& row : *rows) row.running = row.queued = std::nullopt;
  }
  const auto* reading = std::get_if<RunnerReading>(&answer);
  if (reading == nullptr) return;
  std::set<std::string> busy;
  for (const InstanceReading& instance : reading->instances) {
    if (instance.tasks > 0) busy.insert(instance.id);
  }
  daemon_.after(trips_back_[command.id], [this, target = command.target, busy = std::move(busy),
                                          made = daemon_.now(), life = crashes_] {
    Witness& witness = witnesses_[target];
    if (life != crashes_ || made < witness.seen_at) return;
    witness.seen_busy = busy;
    witness.seen_at = made;
  });
  trips_back_.erase(command.id);
}

void Trial::check_write(const Command& command) {
  ++tally_["write"];
  notes_.emplace_back(daemon_.now(), "=> " + describe(command));
  last_change_ = daemon_.now();
  const std::string& target = command.target;
  const auto* runner = settings_named(full_.runners, target);
  if (full_.dry_run || target == "SHADOW" || (runner != nullptr && runner->dry_run)) {
    fail("a dry run wrote: " + describe(command));
  }
  if (const auto* alter = std::get_if<AlterWarehouse>(&command.action)) {
    check_alter(target, alter->change);
  } else if (const auto* set = std::get_if<SetCount>(&command.action)) {
    check_count(target, set->count);
  } else if (std::holds_alternative<SetPaused>(command.action) && !runner->pause) {
    fail("paused or resumed a runner that does not allow it");
  } else if (std::holds_alternative<SuspendWarehouse>(command.action) &&
             !daemon_.warehouse(target).spec().auto_resume) {
    fail("suspended a warehouse that cannot resume");
  }
}

bool Trial::was_forced(const std::string& target,
                       const std::function<bool(const Pin&)>& allows) const {
  return std::ranges::any_of(forced_, [&](const Forced& one) {
    return one.target == target && daemon_.now() < one.until && allows(one.pin);
  });
}

// A write may have been decided just before a reload. A removed target keeps the last limits that
// the daemon saw, and it may have been down for some reloads.
bool Trial::within_limits(const std::function<std::optional<bool>(const Settings&)>& fits) const {
  const std::optional<bool> verdict = fits(daemon_.settings());
  return verdict == true || std::ranges::any_of(past_settings_, [&](const auto& past) {
           return (!verdict || daemon_.now() <= past.first + 5s) && fits(past.second) == true;
         });
}

// Sending a setting back at its present value breaks no limit.
void Trial::check_alter(const std::string& target, const WarehouseChange& change) {
  const WarehouseSpec& present = daemon_.warehouse(target).spec();
  const auto allowed = [&](const std::function<bool(const WarehouseSettings&)>& fits) {
    return within_limits([&](const Settings& settings) {
      const auto* own = settings_named(settings.warehouses, target);
      return own == nullptr ? std::nullopt : std::optional(fits(*own));
    });
  };
  if (change.size && change.size != present.size &&
      !allowed([&](const auto& own) { return own.sizes && own.sizes->contains(*change.size); }) &&
      !was_forced(target, [&](const Pin& pin) { return pin.size == change.size; })) {
    fail("size outside the limits");
  }
  if (!change.clusters) return;
  for (const auto end : {&CountRange::min, &CountRange::max}) {
    const int count = *change.clusters.*end;
    if (count != *present.clusters.*end &&
        !allowed([&](const auto& own) { return own.clusters && own.clusters->contains(count); }) &&
        !was_forced(target, [&](const Pin& pin) { return pin.max_clusters == count; })) {
      fail("clusters outside the limits");
    }
  }
}

void Trial::check_count(const std::string& target, int count) {
  Witness& witness = witnesses_[target];
  witness.seen_busy_at_write = witness.seen_busy;
  // A pause or a resume takes seconds to show.
  const bool informed = witness.seen_at > witness.meddled_at + 5s;
  // Instances beyond both the count and the limit were left there by someone else.
  const Runner& runner = daemon_.runner(target);
  const bool inherited = count >= runner.desired() &&
                         runner.ready() > settings_named(full_.runners, target)->count.max;
  witness.informed_write = informed && !inherited;
  const bool fits = within_limits([&](const Settings& settings) {
    const auto* own = settings_named(settings.runners, target);
    return own == nullptr ? std::nullopt : std::optional(own->count.contains(count));
  });
  if (!fits && !was_forced(target, [&](const Pin& pin) { return pin.count == count; })) {
    fail("count outside the limits");
  }
}

// Other people's deployments and counts stop instances too, and those are not the daemon's doing.
void Trial::check_stop(const std::string& target, const Instance& instance) {
  const Witness& witness = witnesses_[target];
  if (instance.outdated || !witness.ours) return;
  const bool pauses = settings_named(full_.runners, target)->pause;
  note(pauses ? "stop with pause" : "stop without pause",
       instance.id + ", " + std::to_string(instance.tasks) + " tasks");
  if (instance.tasks == 0) return;
  if (pauses) fail("stopped a busy instance despite pause");
  if (witness.seen_busy_at_write.contains(instance.id)) fail("stopped an instance seen busy");
}

void Trial::check_acknowledged() {
  std::erase_if(promises_, [&](const auto& entry) { return entry.second.until <= daemon_.now(); });
  if (promises_.empty() || !daemon_.leads()) return;
  const Engine& engine = daemon_.engine();
  for (const auto& [key, promise] : promises_) {
    std::string held;
    if (key == "freeze") {
      held = engine.freeze().value_or(Override{}).reason;
    } else if (key.starts_with("override ")) {
      const auto status = engine.target(daemon_.clock(), key.substr(key.find(' ') + 1));
      if (status && status->override) held = status->override->reason;
    } else {
      for (const LeaseStatus& lease : engine.leases(daemon_.clock())) {
        if (lease.id == key) held = key;
      }
    }
    ++tally_["acknowledgement checked"];
    if (held != promise.mark) fail("lost what it acknowledged: " + key);
  }
}

std::optional<std::string> Trial::unsettled() {
  if (!daemon_.leads()) return "the daemon does not lead";
  if (!daemon_.engine().leases(daemon_.clock()).empty()) return "a lease lives on";
  for (const TargetStatus& status : daemon_.engine().targets(daemon_.clock())) {
    if (status.health != Health::ok && !yielded_.contains(status.name))
      return status.name + " is unhealthy";
    if (status.override || status.frozen) return status.name + " is still overridden";
  }
  // What others did stays, on a target that the daemon does not control.
  const auto controlled = [&](const auto& target, const auto& listed) {
    return !full_.dry_run && !target.dry_run &&
           (settings_named(listed, target.name) != nullptr || !meddled_.contains(target.name));
  };
  for (const WarehouseSettings& target : full_.warehouses) {
    if (!controlled(target, daemon_.settings().warehouses)) continue;
    const Warehouse& warehouse = daemon_.warehouse(target.name);
    const WarehouseSpec& spec = warehouse.spec();
    const WarehouseChange theirs =
        yielded_.contains(target.name) ? meddlers_wish_[target.name] : WarehouseChange{};
    if (target.size && spec.size > std::max(target.size, theirs.size)) {
      return target.name + " stays upsized";
    }
    if (target.clusters && spec.clusters->min > theirs.clusters.value_or(CountRange{1, 1}).min) {
      return target.name + " keeps extra clusters";
    }
    if (spec.parameters.max_concurrency != 8) return target.name + " keeps a low concurrency";
    if (spec.auto_resume && warehouse.state() != WarehouseState::suspended) {
      return target.name + " stays up";
    }
  }
  for (const RunnerSettings& target : full_.runners) {
    const Runner& runner = daemon_.runner(target.name);
    if (runner.paused()) return target.name + " stays paused";
    if (!runner.drained()) return target.name + " never finishes its tasks";
    if (runner.deploying() && !runner.spec().kubernetes) return target.name + " never deploys";
    // One spare instance is a choice of policy.
    if (controlled(target, daemon_.settings().runners) &&
        settings_named(daemon_.settings().runners, target.name) != nullptr &&
        !CountRange{target.count.min, target.count.min + 1}.contains(runner.ready())) {
      return target.name + " stays away from its minimum";
    }
  }
  return std::nullopt;
}

}  // namespace breakeven::sim

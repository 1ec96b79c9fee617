#include "tests/faults/trial.hpp"

namespace breakeven::sim {
namespace {

// The connectors' own limits.
constexpr Duration latest_arrival = 4s;
constexpr Duration write_timeout = 8s;
constexpr Duration read_timeout = 20s;

}  // namespace

void Trial::note(const std::string& kind, const std::string& detail) {
  ++tally_[kind];
  notes_.emplace_back(daemon_.now(), "** " + kind + " " + detail);
}

void Trial::start_storm() {
  daemon_.network = [this](const Command& command) {
    Delivery delivery = deliver(command);
    if (std::holds_alternative<PollRunner>(command.action)) trips_back_[command.id] = delivery.back;
    if (std::holds_alternative<SetCount>(command.action) && delivery.arrives) {
      Witness& witness = witnesses_[command.target];
      daemon_.after(delivery.there, [&witness, before = witness] {
        witness.ours = before.informed_write && witness.meddled_at == before.meddled_at;
      });
    }
    return delivery;
  };
  daemon_.commit_time = random_.chance(0.2) ? 700ms : 5ms;
  const Duration gap = random_.between(20s, 2min);
  for (WallTime at = daemon_.now() + random_.gap(gap); at < storm_end_; at += random_.gap(gap)) {
    daemon_.at(at, [this] { strike(); });
  }
}

void Trial::end_storm() {
  note("calm");
  for (auto& [name, runner] : daemon_.runners()) {
    for (const Instance& instance : runner.instances()) runner.find(instance.id)->silent = false;
  }
}

Delivery Trial::deliver(const Command& command) {
  if (daemon_.now() >= storm_end_ || !random_.chance(loss_)) {
    return {random_.between(20ms, 300ms), random_.between(20ms, 300ms)};
  }
  const bool writes = is_write(command.action);
  const Duration there = random_.between(20ms, latest_arrival);
  const Duration timeout = (writes ? write_timeout : read_timeout) - there;
  const Failure lost{writes ? Fault::unknown_outcome : Fault::unreachable, "timed out"};
  const auto fate = [&](const std::string& kind, Delivery delivery) {
    if (writes) note(kind, describe(command) + ", due in " + format_duration(there));
    return delivery;
  };
  switch (random_.between(0, 4)) {
    case 0:
      return fate("refused connection", {.arrives = false});
    case 1:
      return fate("dropped request", {there, timeout, false, lost});
    case 2:
      return fate("dropped reply", {there, timeout, true, lost});
    case 3:
      return fate("late reply", {there, random_.between(0s, timeout)});
    default:
      return fate("throttled",
                  {.arrives = false, .failure = Failure{Fault::throttled, "slow down", 5s}});
  }
}

void Trial::strike() {
  const Duration span = std::min(random_.between(1s, 3min), storm_end_ - daemon_.now());
  const int roll = random_.between(0, 99);
  if (roll < 20) {
    start_some_job();
  } else if (roll < 45) {
    override_something();
  } else if (roll < 55) {
    lease_something();
  } else if (roll < 63) {
    meddle_with_warehouse();
  } else if (roll < 71) {
    meddle_with_runner();
  } else if (roll < 78) {
    reload();
  } else if (roll < 83) {
    jump_clock();
  } else if (roll < 88) {
    crash();
  } else if (roll < 92) {
    note("expired credentials", format_duration(span));
    daemon_.fail_for(span, Fault::unauthorized);
  } else if (roll < 96) {
    note("broken store", format_duration(span));
    daemon_.break_store_for(span);
  } else {
    note("lost leadership", format_duration(span));
    daemon_.follow_for(span);
  }
}

void Trial::crash() {
  if (!daemon_.is_up()) return;
  const Duration downtime = random_.between(100ms, random_.chance(0.8) ? 5s : 5min);
  note("crash", format_duration(downtime));
  ++crashes_;
  daemon_.crash();
  daemon_.after(downtime, [this] { daemon_.boot(); });
}

void Trial::jump_clock() {
  const Duration size = random_.between(1s, random_.chance(0.7) ? 2min : 1h);
  const bool forward = random_.chance(0.5);
  note("clock jump", (forward ? "+" : "-") + format_duration(size));
  daemon_.jump_clock(forward ? size : -size);
  if (!forward) {
    for (Forced& forced : forced_) forced.until += size;
    return;
  }
  // Whatever has an expiry may rightly end that much sooner, requests under way included.
  for (auto& [key, promise] : promises_) {
    if (!promise.mark.empty()) promise.until -= size;
  }
  asked_.clear();
}

void Trial::reload() {
  full_.warehouses[0].sizes->max = size_at(random_.between(3, 5));
  full_.warehouses[1].clusters->max = random_.between(2, 4);
  for (RunnerSettings& runner : full_.runners) runner.count.max = random_.between(4, 8);
  Settings settings = full_;
  std::string removed;
  if (random_.chance(0.2)) {
    removed = settings.warehouses.front().name;
    settings.warehouses.erase(settings.warehouses.begin());
    settings.budgets.clear();
  } else if (random_.chance(0.2)) {
    removed = settings.runners.front().name;
    settings.runners.erase(settings.runners.begin());
  }
  note("reload", "with maxima " + std::string(name_of(full_.warehouses[0].sizes->max)) + ", " +
                     std::to_string(full_.warehouses[1].clusters->max) + ", " +
                     std::to_string(full_.runners[0].count.max) + " and " +
                     std::to_string(full_.runners[1].count.max) +
                     (removed.empty() ? "" : ", without " + removed));
  if (!removed.empty()) forget(removed);
  past_settings_.emplace_back(daemon_.now(), daemon_.settings());
  daemon_.reload(std::move(settings));
}

void Trial::forget(const std::string& target) {
  const auto concerns = [&](const auto& entry) { return entry.first.ends_with(target); };
  std::erase_if(promises_, concerns);
  std::erase_if(asked_, concerns);
}

void Trial::meddle_with_warehouse() {
  const std::string name = random_.chance(0.7) ? "TRANSFORM" : "BI";
  Warehouse& warehouse = daemon_.warehouse(name);
  meddled_.insert(name);
  const int roll = random_.between(0, 9);
  if (roll < 5) {
    warehouse.alter({.size = size_at(random_.between(0, 6))});
    meddlers_wish_[name].size = warehouse.size();
    note("outside change", name + " size " + std::string(name_of(warehouse.size())));
  } else if (roll < 8) {
    const CountRange clusters{random_.between(1, 2), random_.between(2, 6)};
    warehouse.alter({.clusters = clusters});
    meddlers_wish_[name].clusters = clusters;
    note("outside change",
         name + " clusters " + std::to_string(clusters.min) + "-" + std::to_string(clusters.max));
  } else if (roll == 8 && name == "BI") {
    note("outside change", name + " made anew");
    daemon_.add_warehouse({.name = name, .size = Size::small});
  } else {
    warehouse.suspend();
    note("outside change", name + " suspended");
  }
}

void Trial::meddle_with_runner() {
  const std::string name = random_.chance(0.5) ? "pausing" : "plain";
  Runner& runner = daemon_.runner(name);
  const auto meddle = [this, name](const std::string& what) {
    note("outside change", name + " " + what);
    meddled_.insert(name);
    witnesses_[name].meddled_at = daemon_.now();
    witnesses_[name].ours = false;
  };
  const int roll = random_.between(0, 9);
  if (roll < 4) {
    const int count = random_.between(1, 10);
    meddle("count " + std::to_string(count));
    runner.set_count(count);
  } else if (roll < 6) {
    meddle("deployed");
    runner.deploy();
  } else if (roll < 8) {
    meddle("paused");
    runner.set_paused(true);
    daemon_.after(random_.between(5s, 3min), [meddle, &runner] {
      meddle("resumed");
      runner.set_paused(false);
    });
  } else if (!runner.instances().empty()) {
    const int last = static_cast<int>(runner.instances().size()) - 1;
    const std::string& id = runner.instances()[random_.between(0, last)].id;
    note("silent instance", id);
    runner.find(id)->silent = true;
  }
}

// Until the reply comes, nothing is promised either way.
void Trial::ask(const std::string& key, RequestBody body, std::string mark, Duration lasts) {
  promises_.erase(key);
  const int number = asked_[key] = ++requests_;
  const Promise promise{std::move(mark), daemon_.now() + lasts - 5s};
  daemon_.send(std::move(body), [this, key, number, promise](const Reply& reply) {
    const auto* refusal = std::get_if<Refusal>(&reply.body);
    note(refusal == nullptr ? "acknowledged" : "refused",
         key + (refusal == nullptr ? "" : ": " + refusal->message));
    if (refusal == nullptr && asked_[key] == number) promises_[key] = promise;
  });
}

void Trial::override_something() {
  const std::vector<std::string> targets{"TRANSFORM", "BI",      "SHADOW",
                                         "pausing",   "pausing", "plain"};
  const std::string& target = targets[random_.between(0, 5)];
  const Duration lasts = random_.between(1min, 20min);
  const std::string mark = "request " + std::to_string(requests_);
  const int roll = random_.between(0, 99);
  if (roll < 2) {
    note("restore");
    forget("");
    daemon_.send(Restore{});
  } else if (roll < 6) {
    note("freeze", format_duration(lasts));
    ask("freeze", SetFreeze{lasts, mark}, mark, lasts);
  } else if (roll < 10) {
    note("thaw");
    ask("freeze", ClearFreeze{}, "", 24h);
  } else if (roll < 25) {
    note("clear override", target);
    ask("override " + target, ClearOverride{target}, "", 24h);
  } else {
    Pin pin;
    const int value = random_.between(1, random_.chance(0.7) ? 3 : 6);
    if (target == "BI") {
      pin.min_clusters = pin.max_clusters = value;
    } else if (daemon_.runners().contains(target)) {
      pin.count = value + random_.between(0, value);
    } else {
      pin.size = size_at(value);
    }
    const bool force = random_.chance(0.2);
    const bool inside = pin.size ? full_.warehouses[0].sizes->contains(*pin.size)
                        : pin.count
                            ? settings_named(full_.runners, target)->count.contains(*pin.count)
                            : full_.warehouses[1].clusters->contains(value);
    if (force || inside) forced_.push_back({target, pin, daemon_.now() + lasts + 5s});
    note(force ? "forced override" : "override",
         target + " " + std::to_string(pin.count.value_or(value)) + " " + format_duration(lasts));
    ask("override " + target, SetOverride{target, pin, lasts, mark, force}, mark, lasts);
  }
}

void Trial::lease_something() {
  const std::string id = "lease " + std::to_string(requests_) + " TRANSFORM";
  const Duration ttl = random_.between(1min, 15min);
  note("lease", id);
  ask(id, TakeLease{id, "TRANSFORM", {.job = "manual", .ttl = ttl, .size = Size::large}}, id, ttl);
  if (random_.chance(0.5)) return;
  daemon_.after(random_.between(0s, ttl), [this, id] { ask(id, ReleaseLease{id}, "", 24h); });
}

}  // namespace breakeven::sim

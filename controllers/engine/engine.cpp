#include "controllers/engine/engine.hpp"

#include "controllers/engine/requests.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {

struct Engine::State {
  Settings settings;
  Gate gate;
  // Both exist only while this host leads.
  std::optional<Requests> requests;
  std::optional<Targets> targets;

  Tick tick(Now now) { return {now, gate, settings, requests->freeze()}; }

  void handle(Now now, Result& result) {
    if (const auto sent = gate.settle(result.id)) {
      Tick tick = this->tick(now);
      targets->on_result(tick, *sent, result.answer);
    }
  }

  void handle(Now now, const Request& request) {
    if (!gate.open() || gate.stopping()) {
      const char* cause = targets && !gate.open() ? "The store cannot be written. Try again."
                                                  : "No host leads just now. Try again.";
      return gate.refuse(request.id, {Refusal::Kind::unavailable, cause});
    }
    Tick tick = this->tick(now);
    requests->take(tick, *targets, request);
  }

  void handle(Now /*now*/, Stored stored) { gate.on_stored(stored.batch); }

  void handle(Now now, StoreFailed /*failed*/) {
    if (!gate.open()) return;
    gate.journal({now.wall, "", std::string(reason::store_failed.code)});
    for (const CommandId id : gate.on_store_failed()) {
      Result withheld{id, Failure{Fault::withheld, "the store cannot be written"}};
      handle(now, withheld);
    }
    requests->abandon(gate, *targets);
    targets->touch_all();
  }

  void handle(Now now, Lead& lead) {
    handle(now, Follow{});
    gate.on_leadership(true);
    std::erase_if(lead.records, [](const Record& record) { return !record.fields; });
    requests.emplace(lead.records);
    Tick tick = this->tick(now);
    targets.emplace(tick, std::move(lead.records));
  }

  void handle(Now /*now*/, Follow /*follow*/) {
    if (targets) requests->abandon(gate, *targets);
    gate.on_leadership(false);
    targets.reset();
    requests.reset();
  }

  void handle(Now /*now*/, Stop /*stop*/) {
    gate.on_stop();
    if (!targets) return;
    requests->abandon(gate, *targets);
    targets->touch_all();
  }

  void handle(Now now, Reload& reload) {
    settings = std::move(reload.settings);
    if (!targets) return;
    Tick tick = this->tick(now);
    targets->reconfigure(tick);
  }

  SteadyTime advance(Now now) {
    if (!targets) return never;
    Tick tick = this->tick(now);
    const SteadyTime thaw = requests->expire_freeze(tick, *targets);
    const SteadyTime due = targets->step(tick);
    return std::min({thaw, due, requests->answer_restores(tick, *targets)});
  }
};

Engine::Engine(Settings settings) : state_(std::make_unique<State>()) {
  state_->settings = std::move(settings);
}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

Output Engine::step(Now now, std::vector<Event> events) {
  for (Event& event : events)
    std::visit([&](auto& happened) { state_->handle(now, happened); }, event);
  const SteadyTime wake = state_->advance(now);
  Output output = state_->gate.flush();
  output.wake = std::max(wake, now.steady);
  return output;
}

std::vector<TargetStatus> Engine::targets(Now now) const {
  std::vector<TargetStatus> all;
  if (!state_->targets) return all;
  all.reserve(state_->targets->all().size());
  for (const Target* target : state_->targets->all())
    all.push_back(target->status(now, state_->requests->freeze()));
  return all;
}

std::optional<TargetStatus> Engine::target(Now now, std::string_view name) const {
  const Target* target = state_->targets ? state_->targets->find(name) : nullptr;
  if (target == nullptr) return std::nullopt;
  return target->status(now, state_->requests->freeze());
}

std::vector<LeaseStatus> Engine::leases(Now now) const {
  std::vector<LeaseStatus> all;
  if (!state_->targets) return all;
  for (const Target* target : state_->targets->all()) {
    if (target->leases().empty()) continue;
    std::ranges::move(target->status(now, state_->requests->freeze()).leases,
                      std::back_inserter(all));
  }
  return all;
}

std::vector<BudgetStatus> Engine::budgets(Now now) const {
  if (!state_->targets) return {};
  return state_->targets->budgets().statuses(now.wall);
}

std::optional<Override> Engine::freeze() const {
  return state_->requests ? state_->requests->freeze() : std::nullopt;
}

}  // namespace breakeven

#include "controllers/engine.hpp"

#include "controllers/engine/desk.hpp"
#include "controllers/engine/reasons.hpp"

namespace breakeven {

struct Engine::State {
  Settings settings;
  Gate gate;
  // Both exist only while this host leads.
  std::optional<Desk> desk;
  std::optional<Fleet> fleet;

  Turn turn(Now now) { return {now, gate, settings, desk->freeze()}; }

  void handle(Now now, Result& result) {
    if (const auto errand = gate.settle(result.id)) {
      Turn turn = this->turn(now);
      fleet->on_result(turn, *errand, result.answer);
    }
  }

  void handle(Now now, const Request& request) {
    if (!gate.open() || gate.stopping()) {
      const char* cause = fleet && !gate.open() ? "The store cannot be written. Try again."
                                                : "No host leads just now. Try again.";
      return gate.refuse(request.id, {Refusal::Kind::unavailable, cause});
    }
    Turn turn = this->turn(now);
    desk->take(turn, *fleet, request);
  }

  void handle(Now /*now*/, Stored stored) { gate.on_stored(stored.batch); }

  void handle(Now now, StoreFailed /*failed*/) {
    if (!gate.open()) return;
    gate.journal({now.wall, "", std::string(reason::store_failed.code)});
    for (const CommandId id : gate.on_store_failed()) {
      Result withheld{id, Failure{Fault::withheld, "the store cannot be written"}};
      handle(now, withheld);
    }
    desk->abandon(gate, *fleet);
    fleet->touch_all();
  }

  void handle(Now now, Lead& lead) {
    handle(now, Follow{});
    gate.on_leadership(true);
    std::erase_if(lead.records, [](const Record& record) { return !record.fields; });
    desk.emplace(lead.records);
    Turn turn = this->turn(now);
    fleet.emplace(turn, std::move(lead.records));
  }

  void handle(Now /*now*/, Follow /*follow*/) {
    if (fleet) desk->abandon(gate, *fleet);
    gate.on_leadership(false);
    fleet.reset();
    desk.reset();
  }

  void handle(Now /*now*/, Stop /*stop*/) {
    gate.on_stop();
    if (!fleet) return;
    desk->abandon(gate, *fleet);
    fleet->touch_all();
  }

  void handle(Now now, Reload& reload) {
    settings = std::move(reload.settings);
    if (!fleet) return;
    Turn turn = this->turn(now);
    fleet->reconfigure(turn);
  }

  SteadyTime advance(Now now) {
    if (!fleet) return never;
    Turn turn = this->turn(now);
    const SteadyTime thaw = desk->expire_freeze(turn, *fleet);
    const SteadyTime due = fleet->step(turn);
    return std::min({thaw, due, desk->answer_restores(turn, *fleet)});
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
  if (!state_->fleet) return all;
  all.reserve(state_->fleet->targets().size());
  for (const Target* target : state_->fleet->targets())
    all.push_back(target->status(now, state_->desk->freeze()));
  return all;
}

std::optional<TargetStatus> Engine::target(Now now, std::string_view name) const {
  const Target* target = state_->fleet ? state_->fleet->find(name) : nullptr;
  if (target == nullptr) return std::nullopt;
  return target->status(now, state_->desk->freeze());
}

std::vector<LeaseStatus> Engine::leases(Now now) const {
  std::vector<LeaseStatus> all;
  if (!state_->fleet) return all;
  for (const Target* target : state_->fleet->targets()) {
    if (target->leases().empty()) continue;
    std::ranges::move(target->status(now, state_->desk->freeze()).leases, std::back_inserter(all));
  }
  return all;
}

std::vector<BudgetStatus> Engine::budgets(Now now) const {
  if (!state_->fleet) return {};
  return state_->fleet->treasury().statuses(now.wall);
}

std::optional<Override> Engine::freeze() const {
  return state_->desk ? state_->desk->freeze() : std::nullopt;
}

}  // namespace breakeven

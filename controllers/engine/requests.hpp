#pragma once

#include "controllers/engine/targets.hpp"

namespace breakeven {

// Takes requests from people and jobs: checks them, applies them, and answers. It keeps the freeze.
class Requests {
 public:
  explicit Requests(const std::vector<Record>& records);

  void take(Tick& tick, Targets& targets, const Request& request);
  // Call before the fleet steps. Returns when the freeze runs out.
  SteadyTime expire_freeze(Tick& tick, Targets& targets);
  // Call after the fleet steps. Returns when a restore must be answered.
  SteadyTime answer_restores(Tick& tick, const Targets& targets);
  // Refuses all who still wait for an answer.
  void abandon(Gate& gate, const Targets& targets);

  [[nodiscard]] const std::optional<Override>& freeze() const { return freeze_; }

 private:
  struct Asked {
    Tick& tick;
    Targets& targets;
    RequestId id;
    const Caller& caller;
  };
  struct Restoring {
    RequestId id;
    SteadyTime deadline;
  };

  static std::optional<Refusal> apply(const Asked& asked, const SetOverride& request);
  static std::optional<Refusal> apply(const Asked& asked, const ClearOverride& request);
  std::optional<Refusal> apply(const Asked& asked, const SetFreeze& request);
  std::optional<Refusal> apply(const Asked& asked, const ClearFreeze& request);
  static std::optional<Refusal> apply(const Asked& asked, const TakeLease& request);
  static std::optional<Refusal> apply(const Asked& asked, const RenewLease& request);
  static std::optional<Refusal> apply(const Asked& asked, const ReleaseLease& request);
  std::optional<Refusal> apply(const Asked& asked, const Restore& request);
  void thaw(Tick& tick, Targets& targets, const Reason& reason, const std::string& by);

  std::optional<Override> freeze_;
  std::vector<Restoring> restoring_;
};

}  // namespace breakeven

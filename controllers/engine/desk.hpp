#pragma once

#include "controllers/engine/fleet.hpp"

namespace breakeven {

// Takes requests from people and jobs: checks them, applies them, and answers. It keeps the freeze.
class Desk {
 public:
  explicit Desk(const std::vector<Record>& records);

  void take(Turn& turn, Fleet& fleet, const Request& request);
  // Call before the fleet steps. Returns when the freeze runs out.
  SteadyTime expire_freeze(Turn& turn, Fleet& fleet);
  // Call after the fleet steps. Returns when a restore must be answered.
  SteadyTime answer_restores(Turn& turn, const Fleet& fleet);
  // Refuses all who still wait for an answer.
  void abandon(Gate& gate, const Fleet& fleet);

  [[nodiscard]] const std::optional<Override>& freeze() const { return freeze_; }

 private:
  struct Asked {
    Turn& turn;
    Fleet& fleet;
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
  void thaw(Turn& turn, Fleet& fleet, const Reason& reason, const std::string& by);

  std::optional<Override> freeze_;
  std::vector<Restoring> restoring_;
};

}  // namespace breakeven

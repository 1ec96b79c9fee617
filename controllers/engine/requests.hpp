#pragma once

#include <optional>
#include <vector>

#include "controllers/engine/restores.hpp"
#include "controllers/engine/targets.hpp"

namespace breakeven {

// Checks, applies and answers requests from people and jobs. It keeps the freeze of every target.
class Requests {
 public:
  explicit Requests(const std::vector<Record>& records);

  void take(Tick& tick, Targets& targets, Restores& restores, const Request& request);
  // Call it before the targets step. Returns when the freeze runs out.
  SteadyTime expire_freeze(Tick& tick, Targets& targets);

  [[nodiscard]] const std::optional<Override>& freeze() const { return freeze_; }

 private:
  struct Asked {
    Tick& tick;
    Targets& targets;
    Restores& restores;
    RequestId id;
    const Caller& caller;
  };

  static std::optional<Refusal> apply(const Asked& asked, const SetOverride& request);
  static std::optional<Refusal> apply(const Asked& asked, const ClearOverride& request);
  std::optional<Refusal> apply(const Asked& asked, const SetFreeze& request);
  std::optional<Refusal> apply(const Asked& asked, const ClearFreeze& request);
  static std::optional<Refusal> apply(const Asked& asked, const TakeLease& request);
  static std::optional<Refusal> apply(const Asked& asked, const RenewLease& request);
  static std::optional<Refusal> apply(const Asked& asked, const ReleaseLease& request);
  static std::optional<Refusal> apply(const Asked& asked, const ForgetJob& request);
  static std::optional<Refusal> apply(const Asked& asked, const Restore& request);
  void end_freeze(Tick& tick, Targets& targets, const Reason& reason, const std::string& by);

  std::optional<Override> freeze_;
};

}  // namespace breakeven

#pragma once

#include <optional>

#include "controllers/runner/situation.hpp"

namespace breakeven::runner {

struct ProtectionChange {
  Ids protect;
  Ids release;

  [[nodiscard]] bool empty() const { return protect.empty() && release.empty(); }
  bool operator==(const ProtectionChange&) const = default;
};

// Keeps busy instances protected against other people's scale-ins and deployments.
class Protection {
 public:
  struct Deployment {
    WallTime since;

    bool operator==(const Deployment&) const = default;
    static void fields(auto& self, auto& field) { field("since", self.since); }
  };
  [[nodiscard]] const std::optional<Deployment>& stored() const { return deployment_; }
  void restore(Deployment deployment) { deployment_ = deployment; }

  // Returns an alert, once, when protection has held a deployment up for too long.
  std::optional<Why> watch_deployment(const Situation& situation);
  [[nodiscard]] ProtectionChange propose(const Situation& situation) const;
  // A dry run prints each instance once.
  void on_printed(const Ids& ids, const Pool& pool);

 private:
  [[nodiscard]] bool deployment_overdue(const Situation& situation) const;

  std::optional<Deployment> deployment_;
  bool alerted_ = false;
  Ids printed_;
};

// Leaves the platform only `victims` to choose from.
ProtectionChange protect_all_but(const Ids& victims, const Pool& pool);

}  // namespace breakeven::runner

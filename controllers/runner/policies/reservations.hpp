#pragma once

#include <list>
#include <optional>

#include "controllers/runner/load.hpp"
#include "controllers/runner/policies/slots.hpp"
#include "controllers/target/lease.hpp"

namespace breakeven::runner {

// Room for the tasks that leases reserve, beside the other work.
class Reservations {
 public:
  void observe(const std::list<Lease>& leases, const Load& load);
  [[nodiscard]] std::optional<Proposal<int>> propose(const std::list<Lease>& leases, int current,
                                                     const RunnerSettings& settings) const;

 private:
  double other_load_ = 0;
};

}  // namespace breakeven::runner

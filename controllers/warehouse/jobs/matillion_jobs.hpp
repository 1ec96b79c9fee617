#pragma once

#include <set>
#include <span>
#include <string>

#include "controllers/target/leases.hpp"

namespace breakeven::warehouse {

// Holds a lease for each named Matillion job that is queued or running.
class MatillionJobs {
 public:
  void follow(Tick& tick, Leases& leases, std::span<const ActiveJob> jobs,
              std::span<const std::string> names);

 private:
  std::set<std::string> active_;  // Their leases' ids.
};

}  // namespace breakeven::warehouse

#pragma once

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/proposals.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

struct Idleness {
  std::optional<Duration> stay;  // How much longer to keep it up. None leaves it to AUTO_SUSPEND.
  bool announced = false;        // A job holds a lease.
  bool job_waits = false;        // For its grant.
};

// Suspends an idle warehouse once its minute is paid and its hold is over, and only on a reading
// that has just come, and came quickly. Resumes it if work shows during our own suspension.
PowerProposal propose_power(SteadyTime now, const Observation& seen, const Present& present,
                            const Terms& terms, const Idleness& idleness);

}  // namespace breakeven::warehouse

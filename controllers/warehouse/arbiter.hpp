#pragma once

#include "controllers/warehouse/proposals.hpp"
#include "controllers/warehouse/shared_settings.hpp"
#include "controllers/warehouse/terms.hpp"

namespace breakeven::warehouse {

// Absolute values, each with the reason of the proposal that won. One that is missing is left
// alone.
struct Plan {
  Proposed<Size> size;
  Proposed<CountRange> clusters;
  Proposed<ScalingPolicy> scaling_policy;
  Proposed<int> concurrency;
  Proposed<Duration> auto_suspend;
  Proposed<Duration> statement_timeout;
  Proposed<Duration> queued_timeout;
  Proposal<Power> power;

  Needs needs;
  SteadyTime look_at = never;

  // Why the warehouse is as it is.
  enum class Logging : std::uint8_t { on_change, routine, logged_already };
  Why state;
  Logging logging = Logging::routine;
};

struct Situation {
  SteadyTime now;
  const Observation& seen;
  const Present& present;
  const Terms& terms;
  const SharedSettings& shared;
};

// Precedence: an override, a restore, other writers, the limits, a lease, a schedule, a budget, the
// load.
Plan arbitrate(const Proposals& proposals, const Situation& situation);

// The config's values, and elsewhere what the daemon found before it changed them.
WarehouseChange resting_values(const Terms& terms, std::optional<ScalingPolicy> configured_policy,
                               const SharedSettings& shared);

// `range` within what Snowflake allows at `size`.
CountRange fit_clusters(CountRange range, Size size);

}  // namespace breakeven::warehouse

#pragma once

#include "connectors/common/call.hpp"
#include "connectors/json/read.hpp"
#include "core/runner_address.hpp"

namespace breakeven::connectors {

// The one number that a query gives.
Fallible<double> query_prometheus(const Call& call, const PrometheusSignal& signal);

Outcome<double> prometheus_value(Json reply, WallTime now);

}  // namespace breakeven::connectors

#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "daemon/monitoring/metrics.hpp"

namespace breakeven {

// The metrics that describe a moment. A value that is unknown has no series.
std::vector<prometheus::MetricFamily> gauges_of(const Scrape& scrape);

}  // namespace breakeven

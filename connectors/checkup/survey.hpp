#pragma once

#include <string>
#include <vector>

#include "connectors/backend.hpp"

// What an account holds today, for a starter config. Both block, and neither writes.

namespace breakeven::connectors {

struct WarehouseSurvey {
  std::string role;  // The one in use, quoted.
  std::vector<WarehouseReading> warehouses;
};

Outcome<WarehouseSurvey> survey_warehouses(const SnowflakeAccount& account);

struct FoundRunner {
  EcsPlatform place;
  int count = 0;
  int port = InstanceSignal{}.port;
};

// Each of `wanted` is "cluster/service". With none, it finds the services that run a Matillion
// image. `region` may be empty, as in a config.
Outcome<std::vector<FoundRunner>> survey_runners(const std::vector<std::string>& wanted,
                                                 const std::string& region,
                                                 const BackendOptions& options = {});

// Whether the variables or the profile name an AWS region.
bool has_aws_region(const Environment& environment);

}  // namespace breakeven::connectors

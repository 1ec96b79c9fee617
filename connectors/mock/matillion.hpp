#pragma once

#include <deque>

#include "connectors/mock/site.hpp"

namespace breakeven::mock {

// Matillion's public API, with one project and an environment for each runner; and classic ETL.
class MatillionApi {
 public:
  Response serve(Site& site, const Received& call);

 private:
  // How long the caller must wait, if it is over 60 requests a minute.
  std::optional<Duration> rate_limit(WallTime now);

  std::deque<WallTime> last_minute_;
};

}  // namespace breakeven::mock

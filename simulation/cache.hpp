#pragma once

#include <algorithm>
#include <unordered_set>

#include "simulation/work.hpp"

namespace breakeven::sim {

// What one cluster has on its local disks. It never fills up.
class Cache {
 public:
  // Work that names no data is cold for the first `warm_up` of it.
  explicit Cache(Duration warm_up = {}) : cold_work_(warm_up) {}

  // A statement begins. Returns how much of its `runtime` is spent on data that is not here.
  Duration begin(DataId data, Duration runtime) {
    if (data == no_data) return 0s;
    if (data != 0) return held_.contains(data) ? 0s : runtime;
    const Duration cold = std::min(runtime, cold_work_);
    cold_work_ -= cold;
    return cold;
  }

  // A statement has read all of `data`.
  void keep(DataId data) { held_.insert(data); }

 private:
  std::unordered_set<DataId> held_;
  Duration cold_work_;
};

}  // namespace breakeven::sim

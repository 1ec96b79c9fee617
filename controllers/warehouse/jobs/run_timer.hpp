#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>

#include "controllers/target/lease.hpp"
#include "controllers/warehouse/jobs/job_curve.hpp"
#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

// Times leased jobs, and tells which runs say something about their job's curve.
class RunTimer {
 public:
  // Only for a lease that starts on a size that has been seen.
  void start(const Lease& lease, Size size) { runs_[lease.id] = {size}; }

  void observe(const Observation& seen, const std::list<Lease>& leases) {
    for (const Lease& lease : leases) {
      const auto run = runs_.find(lease.id);
      if (run == runs_.end()) continue;
      const Duration span = std::min(seen.elapsed, seen.at.steady - lease.began);
      if (leases.size() > 1) run->second.shared_for += span;
      if (run->second.size != seen.size) run->second.resized_for += span;
    }
  }

  std::optional<Run> finish(Now now, const EndedLease& ended, bool others_hold_leases) {
    const auto timed = runs_.extract(ended.lease.id);
    const Duration runtime = now.steady - ended.lease.began;
    if (!ended.succeeded || !timed || timed.mapped().resized_for > runtime / 3) return std::nullopt;
    const auto& [size, shared_for, resized_for] = timed.mapped();
    const bool overlapped = std::max(shared_for, 2 * resized_for) > runtime / 10 ||
                            (others_hold_leases && runtime < 10s);
    return Run{.size = size, .runtime = runtime, .ended = now.wall, .overlapped = overlapped};
  }

 private:
  struct Timed {
    Size size = Size::xsmall;
    Duration shared_for{};   // With another lease.
    Duration resized_for{};  // At another size.
  };

  std::map<std::string, Timed> runs_;
};

}  // namespace breakeven::warehouse

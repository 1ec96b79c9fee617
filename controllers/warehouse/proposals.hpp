#pragma once

#include <optional>

#include "controllers/target/proposal.hpp"
#include "core/size.hpp"

namespace breakeven::warehouse {

// What each source can put to the arbiter. `look_at` is when it next wants a reading.

template <class T>
using Proposed = std::optional<Proposal<T>>;

// From an override, or a schedule.
struct Capacity {
  Proposed<Size> size;
  Proposed<int> min_clusters;
  Proposed<int> max_clusters;
};

struct BudgetProposals {
  Proposed<Size> largest_for_load;
  Proposed<int> max_clusters;
  Proposed<ScalingPolicy> scaling_policy;
};

struct LeaseProposals {
  Proposed<Size> size;
  Proposed<int> min_clusters;
  Proposed<int> concurrency;
  Proposed<Size> lingering;  // The size that the last lease left, while it is to stay.
  Proposed<Size> after;      // Once it is not.
  Proposed<Size> predicted;  // The least for a job that is due, and needs no lease.
  SteadyTime look_at = never;
};

struct LoadProposal {
  Proposed<Size> size;
  SteadyTime look_at = never;
};

struct QueueProposals {
  Proposed<int> min_clusters;
  Proposed<Size> size;  // The least.
  SteadyTime look_at = never;
};

enum class Power : std::uint8_t { leave, suspend, resume };

struct PowerProposal {
  Proposal<Power> power;
  bool routine = true;  // Working and suspending in turn needs no entry in the journal.
  SteadyTime look_at = never;
  bool wants_history = false;  // To confirm that it is idle.
};

// What the config keeps in place.
struct ConfigProposals {
  Proposed<ScalingPolicy> scaling_policy;
  Proposed<Duration> auto_suspend;
  Proposed<Duration> statement_timeout;
  Proposed<Duration> queued_timeout;
};

struct Proposals {
  Capacity overridden;
  std::optional<RestOrder> rest;
  std::optional<Why> frozen;
  ConfigProposals config;
  LeaseProposals leases;
  Capacity scheduled;
  BudgetProposals budget;
  LoadProposal load;
  QueueProposals queue;
  PowerProposal idle;
};

}  // namespace breakeven::warehouse

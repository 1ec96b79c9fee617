#include "controllers/warehouse/policies/queue_policy.hpp"

#include <fmt/format.h>

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

// Snowflake itself stops a cluster after two or three calm minutes.
constexpr Duration calm_patience = 3min;
// A size is kept for longer, since each change loses the cache.
constexpr Duration size_patience = 10min;
// Prometheus must find it, however it scrapes.
constexpr Duration queueing_shown = 5min;

}  // namespace

void QueuePolicy::follow_queue(const Observation& seen) {
  const SteadyTime now = seen.at.steady;
  if (seen.backlog() == 0) {
    queue_since_.reset();
    alerted_ = alerted_ && now < queued_at_ + size_patience;
    return;
  }
  queued_at_ = now;
  // It began at some time between the two readings.
  queue_since_ = queue_since_.value_or(now - std::min<Duration>(seen.elapsed, 5s) / 2);
  if (now - *queue_since_ < queueing(now)) return;
  longest_ = now - *queue_since_;
  longest_at_ = now;
}

Duration QueuePolicy::queueing(SteadyTime now) const {
  return now < longest_at_ + queueing_shown ? longest_ : 0s;
}

std::optional<Why> QueuePolicy::observe(const Observation& seen, const Terms& terms) {
  const SteadyTime now = seen.at.steady;
  follow_queue(seen);
  const Duration lasted = now - queue_since_.value_or(now);
  // The next look would be too late.
  const bool overdue =
      terms.max_queue && queue_since_ &&
      (lasted >= *terms.max_queue / 2 || lasted + terms.poll_interval >= *terms.max_queue);
  if (!terms.max_queue || !seen.up() || now >= queued_at_ + size_patience) size_.reset();
  if (terms.clusters && add_clusters(seen, terms, overdue)) return std::nullopt;
  if (terms.clusters) remove_clusters(seen, terms);
  if (!overdue || (terms.clusters && seen.clusters < terms.clusters->max)) return std::nullopt;

  if (terms.sizes && seen.size < terms.sizes->max) {
    // The last step must have had time to work.
    if (now < raised_at_ + billing_minimum) return std::nullopt;
    raised_at_ = now;
    const Size size = terms.sizes->clamp(size_at(index_of(seen.size) + 1));
    size_ = {size,
             {&reason::queue_too_long,
              {{"queued", seen.queued},
               {"lasted", lasted},
               {"limit", *terms.max_queue},
               {"capacity", size}}}};
  } else if (lasted > *terms.max_queue && !std::exchange(alerted_, true)) {
    return Why{&reason::queue_over_limit,
               {{"queued", seen.queued}, {"lasted", lasted}, {"limit", *terms.max_queue}}};
  }
  return std::nullopt;
}

bool QueuePolicy::add_clusters(const Observation& seen, const Terms& terms, bool overdue) {
  const CountRange limits = *terms.clusters;
  minimum_ = limits.clamp(minimum_);
  if (seen.cluster_range && seen.cluster_range->min == minimum_) moving_ = false;
  // Clusters that we have asked for take their share of the queue first.
  const int clusters = std::max(seen.clusters, minimum_);
  const int queued = std::max(0, seen.backlog() - (clusters - seen.clusters) * cluster_slots);
  if (!overdue || queued == 0 || clusters >= limits.max) return false;
  const int wanted = limits.clamp(clusters + (queued + cluster_slots - 1) / cluster_slots);
  move_to(wanted, seen.at.steady,
          {&reason::queue_too_long,
           {{"queued", queued},
            {"lasted", seen.at.steady - *queue_since_},
            {"limit", *terms.max_queue},
            {"capacity", fmt::format("{} clusters", wanted)}}});
  return true;
}

void QueuePolicy::remove_clusters(const Observation& seen, const Terms& terms) {
  const SteadyTime now = seen.at.steady;
  calm_load_ = seen.up() ? std::max(calm_load_, seen.running + seen.backlog()) : 0;
  const int load = calm_load_;
  const int needed = terms.clusters->clamp((load + cluster_slots - 1) / cluster_slots);
  if (needed >= minimum_ || !needed_at_) {
    needed_at_ = now;
    calm_load_ = 0;
  }
  // Every resume would start, and bill, all of the minimum.
  if (needed >= minimum_ || (seen.up() && now < *needed_at_ + calm_patience)) return;
  move_to(needed, now,
          {&reason::clusters_calm,
           {{"running", load}, {"clusters", needed}, {"price", terms.rate(seen.size) * 1h}}});
}

QueueProposals QueuePolicy::propose(const Observation& seen, const Terms& terms) const {
  QueueProposals all{.size = size_};
  if (const auto& limits = terms.clusters) {
    const bool own = why_.reason != nullptr && (moving_ || minimum_ > limits->min);
    all.min_clusters = {
        minimum_, own ? why_
                      : Why{&reason::setting_kept,
                            {{"what", fmt::format("{}-{} clusters", limits->min, limits->max)}}}};
  }
  if (terms.max_queue && seen.up()) all.look_at = seen.at.steady;
  return all;
}

void QueuePolicy::move_to(int minimum, SteadyTime now, Why why) {
  minimum_ = minimum;
  why_ = std::move(why);
  moving_ = true;
  needed_at_ = now;
  calm_load_ = 0;
}

}  // namespace breakeven::warehouse

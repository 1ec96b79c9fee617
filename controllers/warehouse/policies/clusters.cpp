#include "controllers/warehouse/policies/clusters.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

constexpr Duration queue_patience = 20s;
constexpr Duration calm_patience = 3min;
constexpr Duration surge_memory = 2min;

// The average queue when random arrivals keep `load` statements busy on `slots` (Sakasegawa, 1977).
double average_queue(double load, int slots) {
  const double use = load / slots;
  return use >= 0.98 ? 50.0 : std::pow(use, std::sqrt(2.0 * (slots + 1))) / (1 - use);
}

}  // namespace

void ClusterPolicy::observe(const Observation& seen, const Terms& terms) {
  follow_size(seen.size);
  if (seen.cluster_range && seen.cluster_range->min == minimum_) moving_ = false;
  const Duration elapsed = seen.elapsed;
  const CountRange limits = *terms.clusters;
  const CreditsPerHour price = terms.rate(seen.size);
  const CreditsPerHour value = terms.prices.hour_value;
  const int load = seen.running + seen.backlog();
  const SteadyTime now = seen.at.steady;
  minimum_ = limits.clamp(minimum_);
  usual_load_ = std::lerp(usual_load_, load, std::min(1.0, to_seconds(elapsed) / 60));

  // Clusters that we have asked for take their share of the queue first.
  const int clusters = std::max(seen.clusters, minimum_);
  const int queued = std::max(0, seen.backlog() - (clusters - seen.clusters) * cluster_slots);
  waited_ =
      std::max(Credits{}, waited_ + (value * queued - price) * std::min<Duration>(elapsed, 5s));
  if (queued > 0 && waited_ > price * queue_patience && clusters < limits.max) {
    // Each added cluster gets three rounds of the queue to work off.
    const int wanted = limits.clamp(clusters + 1 + queued / (3 * cluster_slots));
    // If one raise was not enough, Snowflake may add more without waiting for us.
    if (now < raised_at_ + surge_memory) surging_until_ = now + surge_memory;
    raised_at_ = now;
    move_to(wanted, {&reason::queue_wants_clusters,
                     {{"queued", queued},
                      {"waiting", value * queued * 1h},
                      {"price", price * 1h},
                      {"clusters", wanted}}});
    return;
  }
  waited_ = std::min(waited_, price * queue_patience);
  if (minimum_ == limits.min) return;

  const auto prevented_by = [&](int count) {
    const int other_slots = (count - 1) * cluster_slots;
    return value * std::max<double>(load - other_slots, average_queue(usual_load_, other_slots));
  };
  wasted_ = std::max(Credits{}, wasted_ + (price - prevented_by(minimum_)) * elapsed);
  // Every resume would start, and bill, all of the minimum.
  const bool deserted = !seen.up() || usual_load_ < 1;
  if (!deserted && wasted_ < price * calm_patience) return;
  int wanted = deserted ? limits.min : minimum_ - 1;
  while (wanted > limits.min && prevented_by(wanted) < price / 4) --wanted;
  move_to(wanted, {&reason::clusters_calm,
                   {{"running", load}, {"clusters", wanted}, {"price", price * 1h}}});
}

// The same load needs fewer clusters once it runs on a larger size.
void ClusterPolicy::follow_size(Size size) {
  const int steps = index_of(size) - index_of(std::exchange(size_, size).value_or(size));
  if (steps <= 0) return;
  const double speedup = std::pow(typical_speedup, steps);
  const int minimum = static_cast<int>(std::ceil(minimum_ / speedup));
  if (minimum < minimum_)
    move_to(minimum, {&reason::clusters_upsized, {{"size", size}, {"clusters", minimum}}});
  usual_load_ /= speedup;
  waited_ = {};
}

ClusterProposals ClusterPolicy::propose(const Observation& seen, const Terms& terms) const {
  const CountRange limits = *terms.clusters;
  ClusterProposals all;
  if (why_.reason != nullptr && (moving_ || minimum_ > limits.min)) {
    all.min_clusters = {minimum_, why_};
  } else {
    const auto range = fmt::format("{}-{} clusters", limits.min, limits.max);
    all.min_clusters = {minimum_, {&reason::setting_kept, {{"what", range}}}};
  }
  if (!is_open(terms.clusters)) return all;

  // STANDARD starts a cluster for one queued statement, which is right only if that is worth one.
  const CreditsPerHour value = terms.prices.hour_value;
  const CreditsPerHour price = terms.rate(terms.rest);
  const auto usual = value > price ? ScalingPolicy::standard : ScalingPolicy::economy;
  if (seen.at.steady < surging_until_) {
    all.scaling_policy = {ScalingPolicy::standard, why_};
  } else {
    all.scaling_policy = {usual,
                          {&reason::scaling_policy,
                           {{"waiting", value * 1h},
                            {"price", price * 1h},
                            {"policy", std::string(name_of(usual))}}}};
  }
  if (seen.up()) all.look_at = seen.next_look_at_load();
  return all;
}

void ClusterPolicy::move_to(int minimum, Why why) {
  minimum_ = minimum;
  why_ = std::move(why);
  moving_ = true;
  waited_ = wasted_ = {};
}

}  // namespace breakeven::warehouse

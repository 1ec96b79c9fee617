#include "controllers/warehouse/clusters.hpp"

#include <cmath>

#include "controllers/warehouse/setting.hpp"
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

void ClusterPolicy::observe(const Observation& seen, Duration elapsed, const Terms& terms) {
  const CountRange limits = *terms.clusters;
  const CreditsPerHour price = terms.rate(seen.size);
  const CreditsPerHour value = terms.prices.hour_value;
  const int load = seen.running + seen.backlog();
  now_ = seen.at.steady;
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
    if (now_ < raised_at_ + surge_memory) surging_until_ = now_ + surge_memory;
    raised_at_ = now_;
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

void ClusterPolicy::upsized(int steps) {
  const double speedup = std::pow(typical_speedup, steps);
  minimum_ = static_cast<int>(std::ceil(minimum_ / speedup));
  usual_load_ /= speedup;
  waited_ = {};
}

ScalingPolicy ClusterPolicy::policy(const Terms& terms) const {
  // STANDARD starts a cluster for one queued statement, which is right only if that is worth one.
  const bool eager = now_ < surging_until_ || terms.prices.hour_value > terms.rate(terms.rest);
  return eager ? ScalingPolicy::standard : ScalingPolicy::economy;
}

Why ClusterPolicy::why_policy(const Terms& terms) const {
  if (now_ < surging_until_) return why_;
  return {&reason::scaling_policy,
          {{"waiting", terms.prices.hour_value * 1h},
           {"price", terms.rate(terms.rest) * 1h},
           {"policy", spell(policy(terms))}}};
}

void ClusterPolicy::move_to(int minimum, Why why) {
  minimum_ = minimum;
  why_ = std::move(why);
  waited_ = wasted_ = {};
}

}  // namespace breakeven::warehouse

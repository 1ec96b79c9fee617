#include "controllers/warehouse/policies/usage.hpp"

#include <cmath>

namespace breakeven::warehouse {
namespace {

// How work scales is unknown, so each side of the resting size makes the guess that favours it.
struct Scaling {
  double speedup;
  double fixed_seconds;  // The part of any statement that no size shortens.
};
constexpr Scaling below_rest{1.75, 0.7};
constexpr Scaling above_rest{1.65, 1.8};

}  // namespace

void Usage::add(const Observation& seen, Duration elapsed) {
  const int load = seen.running + seen.backlog();
  if (seen.size != size_) {
    *this = {};
    size_ = seen.size;
    last_load_ = load;
  }
  const double seconds = to_seconds(elapsed);
  sums_.seconds += seconds;
  sums_.up += seen.up() ? seconds : 0;
  sums_.busy += seen.running > 0 ? seconds : 0;
  sums_.running += seen.running * seconds;
  sums_.fewest_running = std::min(sums_.fewest_running, seen.running);
  sums_.queued += seen.backlog() * seconds;
  // A cluster that is only waiting to stop is no part of the load.
  sums_.clusters += std::min(seen.clusters, 1 + load / (cluster_slots / 2)) * seconds;
  if (load + last_load_ > 0) {
    churn_.polls += 1;
    churn_.seconds += seconds;
    churn_.load += load + last_load_;
    churn_.squared_change += std::pow(load - last_load_, 2);
  }
  last_load_ = load;
}

void Usage::next_span() {
  constexpr double kept = 0.8;
  sums_ = {};
  churn_ = {churn_.polls * kept, churn_.seconds * kept, churn_.load * kept,
            churn_.squared_change * kept};
}

// With random arrivals, the squared change between two polls over the sum of their loads is the
// share of statements that ended in between.
double Usage::endings_a_second() const {
  if (churn_.load == 0) return 0;
  const double ended = std::min(0.9, churn_.squared_change / churn_.load);
  return -std::log1p(-ended) / std::max(1.0, churn_.seconds / churn_.polls);
}

double Usage::stretch(Size size, const Terms& terms) const {
  const Scaling scaling = std::min(size, size_) < terms.rest ? below_rest : above_rest;
  const double fixed_share = std::min(0.7, scaling.fixed_seconds * endings_a_second());
  return std::lerp(std::pow(scaling.speedup, index_of(size_) - index_of(size)), 1, fixed_share);
}

std::optional<CreditsPerHour> Usage::cost_at(Size size, const Terms& terms) const {
  // Polls cannot tell a batch, whose warehouse stops sooner when it runs faster, from arrivals that
  // keep it up regardless. Here too the guess favours the resting size.
  const bool as_batch = std::min(size, size_) < terms.rest;
  const double stretch = this->stretch(size, terms);
  const double up = sums_.up / sums_.seconds;
  const double busy = sums_.busy / sums_.seconds;
  const double clusters = sums_.clusters / sums_.up;
  const double slots = cluster_slots * (terms.clusters ? terms.clusters->max : clusters);
  if (size < size_ && (sums_.running + sums_.queued) / sums_.up * stretch > 0.7 * slots)
    return std::nullopt;

  const double old_busy = as_batch ? busy : std::min(busy, 0.99);
  const double new_busy = as_batch ? busy * stretch : 1 - std::pow(1 - old_busy, stretch);
  // Paid minutes absorb a change in short work, and pass on a change in long work.
  const double new_up = std::cbrt(std::pow(new_busy, 3) + std::pow(up, 3) - std::pow(old_busy, 3));
  const double paid =
      as_batch ? new_up * clusters : std::min(1.0, new_up) * std::max(1.0, clusters * stretch);
  const double waiting =
      (sums_.running * stretch + sums_.queued * stretch * stretch) / sums_.seconds;
  return terms.rate(size) * paid + terms.prices.hour_value * waiting;
}

}  // namespace breakeven::warehouse

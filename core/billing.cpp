#include "core/billing.hpp"

#include <array>

namespace breakeven {

CreditsPerHour Rates::per_node(Hardware hardware) const {
  const std::array rates{gen1,       gen2,           memory_1x,  memory_1x_x86,
                         memory_16x, memory_16x_x86, memory_64x, memory_64x_x86};
  return rates.at(static_cast<std::size_t>(hardware));
}

SizeRange sizes_of(Hardware hardware) {
  switch (hardware) {
    case Hardware::gen1:
      return {Size::xsmall, Size::x6large};
    case Hardware::memory_16x:
      return {Size::medium, Size::x6large};
    case Hardware::memory_16x_x86:
      return {Size::medium, Size::x4large};
    case Hardware::memory_64x:
    case Hardware::memory_64x_x86:
      return {Size::large, Size::x4large};
    default:
      return {Size::xsmall, Size::x4large};
  }
}

void ClusterBill::run(int nodes, SteadyTime at) {
  int surplus = this->nodes() - nodes;
  if (surplus < 0) running_.push_back({-surplus, at});
  while (surplus > 0) {
    Batch& newest = running_.back();
    const int stopping = std::min(surplus, newest.nodes);
    settled_node_time_ += stopping * std::max(billing_minimum, at - newest.since);
    surplus -= stopping;
    newest.nodes -= stopping;
    if (newest.nodes == 0) running_.pop_back();
  }
}

Credits ClusterBill::owed(CreditsPerHour per_node, SteadyTime now) const {
  Duration node_time = settled_node_time_;
  for (const Batch& batch : running_) {
    node_time += batch.nodes * std::max(billing_minimum, now - batch.since);
  }
  return per_node * node_time;
}

SteadyTime ClusterBill::paid_until() const {
  return running_.empty() ? long_ago : running_.back().since + billing_minimum;
}

int ClusterBill::nodes() const {
  int total = 0;
  for (const Batch& batch : running_) total += batch.nodes;
  return total;
}

}  // namespace breakeven

#include "analysis/history.hpp"

#include <algorithm>
#include <numeric>
#include <queue>

namespace breakeven::analysis {

NameId Names::add(std::string_view name) {
  if (name.empty()) return 0;
  if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
  if (full()) return 0;
  const auto id = static_cast<NameId>(names_.size());
  ids_.emplace(names_.emplace_back(name), id);
  return id;
}

std::string actor_name(std::string_view user, std::string_view role) {
  if (user.empty() && role.empty()) return {};
  std::string name(user);
  name += '\n';
  name += role;
  return name;
}

std::string_view user_of(std::string_view actor) { return actor.substr(0, actor.rfind('\n')); }
std::string_view role_of(std::string_view actor) { return actor.substr(actor.rfind('\n') + 1); }

std::vector<std::uint32_t> order_of_start(const Queries& queries) {
  std::vector<std::uint32_t> order(queries.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(queries, {}, &Query::start)) {
    std::ranges::stable_sort(order, {}, [&](std::uint32_t at) { return queries[at].start(); });
  }
  return order;
}

std::vector<std::uint16_t> concurrency_at_start(const Queries& queries) {
  // History's times are rounded, so statements that ran in turn can seem to touch.
  constexpr Duration rounding = 10ms;
  using Ends = std::priority_queue<WallTime, std::vector<WallTime>, std::greater<>>;
  std::map<int, Ends> clusters;
  std::vector<std::uint16_t> counts(queries.size());
  for (const std::uint32_t at : order_of_start(queries)) {
    const Query& query = queries[at];
    Ends& running = clusters[query.cluster];
    while (!running.empty() && running.top() <= query.start() + rounding) running.pop();
    running.push(query.end());
    counts[at] = static_cast<std::uint16_t>(std::min<std::size_t>(running.size(), UINT16_MAX));
  }
  return counts;
}

}  // namespace breakeven::analysis

#include "simulation/traffic.hpp"

#include "simulation/random.hpp"

namespace breakeven::sim {
namespace {

class Bursts {
 public:
  Bursts(const Traffic& traffic, std::uint64_t seed, WallTime from, WallTime until)
      : traffic_(traffic), random_(seed), until_(until) {
    next_burst_ = traffic.regular ? from : from + random_.gap(traffic.gap);
  }

  std::optional<Task> operator()() {
    while (next_burst_ < until_ && next_burst_ <= pending_.next()) {
      if (random_.chance(share_at(next_burst_))) add_burst();
      next_burst_ += traffic_.regular ? traffic_.gap : random_.gap(traffic_.gap);
    }
    if (pending_.next() >= until_) return std::nullopt;
    return pending_.take().item;
  }

 private:
  [[nodiscard]] double share_at(WallTime time) const {
    const auto hour = static_cast<int>(time.time_since_epoch() % 24h / 1h);
    return traffic_.busy_hours.contains(hour) ? 1 : traffic_.quiet_share;
  }

  void add_burst() {
    WallTime at = next_burst_;
    for (int left = random_.between(traffic_.burst.min, traffic_.burst.max); left > 0; --left) {
      pending_.add({at, random_.around(traffic_.runtime, traffic_.spread)});
      at += random_.gap(traffic_.within_burst);
    }
  }

  Traffic traffic_;
  Random random_;
  WallTime until_;
  WallTime next_burst_;
  Arrivals<Task> pending_;
};

}  // namespace

Stream<Task> tasks_of(const Traffic& traffic, std::uint64_t seed, WallTime from, WallTime until) {
  return Bursts(traffic, seed, from, until);
}

Stream<Statement> statements_of(Stream<Task> tasks, const Work& shape, std::uint32_t label) {
  return [tasks = std::move(tasks), shape, label]() -> std::optional<Statement> {
    const auto task = tasks();
    if (!task) return std::nullopt;
    Statement statement{task->at, shape, label};
    statement.work.runtime = task->runtime;
    return statement;
  };
}

Stream<Statement> repeats_of(Stream<Task> tasks, std::vector<Work> known, std::uint64_t seed,
                             double spread, std::uint32_t label) {
  return [tasks = std::move(tasks), known = std::move(known), random = Random(seed), spread,
          label]() mutable -> std::optional<Statement> {
    const auto task = tasks();
    if (!task) return std::nullopt;
    const int index = random.between(0, static_cast<int>(known.size()) - 1);
    Statement statement{task->at, known.at(index), label, 0, hash_of_step(label, index)};
    statement.work.runtime = random.around(statement.work.runtime, spread);
    return statement;
  };
}

}  // namespace breakeven::sim

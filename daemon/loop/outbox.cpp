#include "daemon/loop/outbox.hpp"

namespace breakeven {

bool Outbox::is_limited(const Action& action) {
  return std::holds_alternative<AlterWarehouse>(action) ||
         std::holds_alternative<SuspendWarehouse>(action) ||
         std::holds_alternative<ReadParameters>(action);
}

void Outbox::add(Command command, Clock::Real::time_point now) {
  waiting_.push_back({std::move(command), now});
}

std::vector<Result> Outbox::expire(Clock::Real::time_point now) {
  std::vector<Result> results;
  for (; !waiting_.empty() && now - waiting_.front().since > longest_wait; waiting_.pop_front()) {
    results.push_back({waiting_.front().command.id,
                       Failure{Fault::withheld, "too many statements are under way"}});
  }
  return results;
}

std::optional<Command> Outbox::next() {
  if (waiting_.empty() || under_way_ >= most_at_once) return std::nullopt;
  ++under_way_;
  Command command = std::move(waiting_.back().command);
  waiting_.pop_back();
  return command;
}

}  // namespace breakeven

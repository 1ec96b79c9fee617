#include "controllers/target/gate.hpp"

#include <utility>

namespace breakeven {

void Gate::store(Record record) {
  if (open()) output_.records.push_back(std::move(record));
}

void Gate::journal(Decision decision) { output_.decisions.push_back(std::move(decision)); }

void Gate::acknowledge(Reply reply) {
  if (open()) {
    hold(std::move(reply));
  } else {
    refuse(reply.id, {Refusal::Kind::unavailable, "The store cannot be written. Try again."});
  }
}

void Gate::refuse(RequestId id, Refusal refusal) {
  output_.replies.push_back({id, std::move(refusal)});
}

void Gate::read(Now now, std::string target, Action action) {
  output_.commands.push_back(enrol(now, std::move(target), std::move(action)));
}

Admission Gate::write(Now now, Write write) {
  if (write.frozen && write.authority == Authority::automatic) return Admission::frozen;
  if (write.dry_run) {
    output_.intents.push_back({0, std::move(write.target), std::move(write.action)});
    return Admission::printed;
  }
  const bool undo = write.authority == Authority::undo;
  if (!leading_ || ((!store_works_ || stopping_) && !undo)) return Admission::waiting;
  Command command = enrol(now, std::move(write.target), std::move(write.action));
  if (undo) {
    output_.commands.push_back(std::move(command));
  } else {
    hold(std::move(command));
  }
  return Admission::sent;
}

std::optional<SentCommand> Gate::settle(CommandId id) {
  auto node = sents_.extract(id);
  if (node.empty()) return std::nullopt;
  return std::move(node.mapped());
}

void Gate::on_stored(BatchId batch) {
  for (; !held_.empty() && held_.front().until <= batch; held_.pop_front()) {
    std::visit(Match{[&](Command& command) { output_.commands.push_back(std::move(command)); },
                     [&](Reply& reply) { output_.replies.push_back(std::move(reply)); }},
               held_.front().item);
  }
}

std::vector<CommandId> Gate::on_store_failed() {
  store_works_ = false;
  return drop_held("The store cannot be written. Try again.");
}

void Gate::on_leadership(bool leading) {
  drop_held("Leadership changed. Try again.");
  output_.commands.clear();
  sents_.clear();
  leading_ = store_works_ = leading;
}

Output Gate::flush() {
  const bool awaited = !held_.empty() && held_.back().until > last_batch_;
  if (awaited || !output_.records.empty()) output_.batch = ++last_batch_;
  return std::exchange(output_, {});
}

Command Gate::enrol(Now now, std::string target, Action action) {
  Command command{++last_command_, std::move(target), std::move(action)};
  sents_.emplace(command.id, SentCommand{command, now.steady});
  return command;
}

void Gate::hold(std::variant<Command, Reply> item) {
  held_.push_back({last_batch_ + 1, std::move(item)});
}

std::vector<CommandId> Gate::drop_held(const std::string& why) {
  std::vector<CommandId> dropped;
  for (const Held& held : std::exchange(held_, {})) {
    std::visit(
        Match{[&](const Command& command) { dropped.push_back(command.id); },
              [&](const Reply& reply) { refuse(reply.id, {Refusal::Kind::unavailable, why}); }},
        held.item);
  }
  output_.records.clear();
  return dropped;
}

}  // namespace breakeven

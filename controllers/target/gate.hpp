#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "controllers/engine/engine.hpp"

namespace breakeven {

enum class Authority : std::uint8_t {
  automatic,  // Stopped by a freeze.
  person,     // An override, or its end.
  undo        // Ends our own pause or protection. Its intent is stored, so it outlives the store.
};

enum class Admission : std::uint8_t {
  sent,     // A Result will follow.
  printed,  // A dry run: no Result follows.
  frozen,
  waiting  // Another write is in flight, a failed one is backing off, or the store is down.
};

struct Write {
  std::string target;
  Action action;
  Authority authority = Authority::automatic;
  bool dry_run = false;
  bool frozen = false;
};

// A command that has been sent, and when it was asked for.
struct SentCommand {
  Command command;
  SteadyTime asked;
};

// Everything that leaves the engine passes here. A write or an acknowledgement is held until all
// that was recorded before it is stored.
class Gate {
 public:
  void store(Record record);
  void journal(Decision decision);
  void acknowledge(Reply reply);
  void refuse(RequestId id, Refusal refusal);
  void read(Now now, std::string target, Action action);
  Admission write(Now now, Write write);

  // None for a command from before the last change of leadership.
  std::optional<SentCommand> settle(CommandId id);

  void on_stored(BatchId batch);
  // Returns the held writes, which will now never be sent.
  std::vector<CommandId> on_store_failed();
  // Drops all that is held or in flight.
  void on_leadership(bool leading);

  // From now on only undo passes.
  void on_stop() { stopping_ = true; }

  [[nodiscard]] bool stopping() const { return stopping_; }
  [[nodiscard]] bool open() const { return leading_ && store_works_; }
  Output flush();

 private:
  struct Held {
    BatchId until;
    std::variant<Command, Reply> item;
  };

  Command enrol(Now now, std::string target, Action action);
  void hold(std::variant<Command, Reply> item);
  std::vector<CommandId> drop_held(const std::string& why);

  Output output_;
  std::deque<Held> held_;
  std::unordered_map<CommandId, SentCommand> sents_;
  CommandId last_command_ = 0;
  BatchId last_batch_ = 0;
  bool leading_ = false;
  bool store_works_ = false;
  bool stopping_ = false;
};

}  // namespace breakeven

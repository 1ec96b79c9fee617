#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "core/command.hpp"
#include "core/decision.hpp"
#include "core/record.hpp"
#include "core/request.hpp"
#include "core/settings.hpp"
#include "core/status.hpp"

namespace breakeven {

using BatchId = std::uint64_t;

// This host leads, and here is all that the store holds. The engine starts afresh from it.
struct Lead {
  std::vector<Record> records;
};

// This host no longer leads. The engine forgets everything and waits for the next Lead.
struct Follow {};

// Every batch up to this one is committed.
struct Stored {
  BatchId batch = 0;
};

// A batch was not committed. Held writes are dropped and requests refused until the next Lead.
struct StoreFailed {};

struct Reload {
  Settings settings;
};

// The host is shutting down. The engine stores what is unsaved, ends a pause of its own, and starts
// nothing new. Keep stepping while a batch or a write is in flight.
struct Stop {};

using Event = std::variant<Result, Request, Stored, StoreFailed, Lead, Follow, Reload, Stop>;

struct Output {
  // When `batch` is not 0, commit `records` in one transaction and in order, then report Stored or
  // StoreFailed. Writes and replies that depend on them come out of that later step.
  BatchId batch = 0;
  std::vector<Record> records;
  std::vector<Decision> decisions;  // For the journal and the log.
  std::vector<Command> commands;    // Send these now, in order.
  std::vector<Command> intents;     // Writes that a dry run would have sent: print them.
  std::vector<Reply> replies;
  SteadyTime wake = never;  // Step again by then. It replaces the last one.
};

// All the deciding, with no I/O and no clock. It does nothing until its first Lead.
class Engine {
 public:
  explicit Engine(Settings settings);
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  Output step(Now now, std::vector<Event> events);

  // These are empty unless this host leads.
  [[nodiscard]] std::vector<TargetStatus> targets(Now now) const;
  [[nodiscard]] std::optional<TargetStatus> target(Now now, std::string_view name) const;
  [[nodiscard]] std::vector<LeaseStatus> leases(Now now) const;
  [[nodiscard]] std::vector<BudgetStatus> budgets(Now now) const;
  [[nodiscard]] std::optional<Override> freeze() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace breakeven

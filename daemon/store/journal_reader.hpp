#pragma once

#include <functional>
#include <optional>

#include "core/outcome.hpp"
#include "daemon/store/connection.hpp"
#include "daemon/store/journal.hpp"
#include "daemon/store/worker.hpp"

namespace breakeven::store {

// Reads the journal on a thread and a connection of its own, so that no search delays a commit.
class JournalReader {
 public:
  using Callback = std::function<void(const Outcome<JournalPage, Error>&)>;

  explicit JournalReader(Location location);

  // From any thread. `done` runs on the reader's.
  void read(JournalQuery query, Callback done);
  void stop() { worker_.stop(); }

 private:
  Outcome<JournalPage, Error> page_for(const JournalQuery& query);

  Location location_;
  std::optional<Connection> database_;
  RealTime idle_at_;
  Worker worker_;
};

}  // namespace breakeven::store

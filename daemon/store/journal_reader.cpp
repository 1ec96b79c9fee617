#include "daemon/store/journal_reader.hpp"

namespace breakeven::store {

JournalReader::JournalReader(Location location) : location_(std::move(location)) {
  worker_.start([this] {
    const RealTime now = std::chrono::steady_clock::now();
    if (now >= idle_at_) database_.reset();
    return database_ ? idle_at_ : now + 1h;
  });
}

void JournalReader::read(JournalQuery query, Callback done) {
  worker_.post([this, query = std::move(query), done = std::move(done)] { done(page_for(query)); });
}

Outcome<JournalPage, Error> JournalReader::page_for(const JournalQuery& query) try {
  idle_at_ = std::chrono::steady_clock::now() + 10s;
  if (!database_) database_.emplace(location_, Connection::Mode::read);
  return read_journal(*database_, query);
} catch (const Error& error) {
  database_.reset();
  return error;
}

}  // namespace breakeven::store

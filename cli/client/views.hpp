#pragma once

#include <string>

#include "cli/client/reply.hpp"
#include "cli/terminal.hpp"

// Replies as people read them.

namespace breakeven::client {

// Worst first, and at most `most` targets.
std::string fleet_view(const terminal::Style& style, Node fleet, std::size_t most);
std::string target_view(const terminal::Style& style, Node fleet, Node target);
std::string leases_view(const terminal::Style& style, Node leases, WallTime now);

// Prints decisions oldest first, with a heading for each day.
class JournalView {
 public:
  explicit JournalView(terminal::Style style) : style_(style) {}
  std::string add(Node decision);

 private:
  terminal::Style style_;
  std::string day_;
};

// What an override fixes: "size Large, at least 2 clusters".
std::string pin_text(Node override);

}  // namespace breakeven::client

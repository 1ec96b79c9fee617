#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/time.hpp"

namespace breakeven::logging {

// Lets each message through once a minute.
class RepeatFilter {
 public:
  // How many repeats were held back since it last passed; nothing if it is held back now.
  std::optional<int> admit(std::string_view message, SteadyTime now);

 private:
  struct Seen {
    SteadyTime passed = long_ago;
    int skipped = 0;
  };
  std::map<std::string, Seen> seen_;
};

}  // namespace breakeven::logging

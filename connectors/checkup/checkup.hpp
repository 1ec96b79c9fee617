#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "connectors/backend.hpp"
#include "core/settings.hpp"

namespace breakeven::connectors {

struct Finding {
  enum class Level : std::uint8_t {
    ok,
    note,     // Worth knowing; nothing is wrong.
    warning,  // The daemon works, but less well or less safely.
    problem   // The daemon cannot do what the config asks.
  };
  Level level = Level::ok;
  std::string subject;  // A target or a service.
  std::string message;
  std::string fix;  // A statement or a line to paste, where there is one.
};

using Findings = std::vector<Finding>;

// Tries every connection that a config needs, and blocks. It sends no write and wakes no warehouse.
Findings check_connections(const Settings& settings, const Accounts& accounts,
                           const BackendOptions& options = {});

}  // namespace breakeven::connectors

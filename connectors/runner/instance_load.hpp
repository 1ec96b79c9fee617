#pragma once

#include <optional>
#include <string>

#include "connectors/common/call.hpp"
#include "core/runner_address.hpp"

// What one instance says of itself.

namespace breakeven::connectors {

struct InstanceLoad {
  int tasks = 0;
  std::optional<bool> open_work;  // None if it does not give both its requests and its sessions.
};

// An instance that is not running reports zeros, which are not a load. While `we_paused_it`, one
// that says that it is paused is believed.
Outcome<InstanceLoad> load_in_actuator_json(std::string_view text, bool we_paused_it);
Outcome<InstanceLoad> load_in_prometheus_text(std::string_view text);

Fallible<InstanceLoad> read_instance(const Call& call, const InstanceSignal& signal,
                                     const std::string& host, bool we_paused_it);

}  // namespace breakeven::connectors

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "controllers/target/proposal.hpp"

namespace breakeven::runner {

// What each source asks of the count, strongest first.
struct Proposals {
  std::optional<Proposal<int>> stranded;  // It can only raise what the others choose.
  std::optional<Proposal<int>> undo;      // A dry run takes back what was done before it.
  std::optional<Proposal<int>> pinned;    // An override.
  std::optional<Proposal<int>> zeroed;    // Someone else's count of 0.
  std::optional<Proposal<int>> rest;      // A restore, or leaving the config.
  std::optional<Proposal<int>> yielded;   // Another writer's count, which we leave alone.
  std::optional<Proposal<int>> raised;    // An outside increase, which may pass the maximum.
  Proposal<int> minimum;
  int maximum = 0;
  std::vector<Proposal<int>> floors;  // Leases, schedules, then load. The first wins a tie.
};

enum class Source : std::uint8_t { policy, other_writer, zeroed, pinned, rest, undo };

struct Choice {
  Proposal<int> wanted;
  Source source = Source::policy;
  int needed = 0;  // What would do, if nothing held the count up.
  bool stranded = false;

  // The count was named, not worked out from the load.
  [[nodiscard]] bool ordered() const {
    return source == Source::pinned || source == Source::rest || source == Source::undo;
  }
};

Choice arbitrate(const Proposals& proposals);

}  // namespace breakeven::runner

#pragma once

#include <gmock/gmock.h>

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/proposals.hpp"
#include "controllers/warehouse/terms.hpp"

// Inputs for testing one part of the warehouse controller by itself.

namespace breakeven::warehouse {

inline constexpr Now noon{SteadyTime{10h}, WallTime{std::chrono::days{20'000} + 12h}};

inline Terms medium_terms() {
  return {.rest = Size::medium,
          .sizes = SizeRange{Size::xsmall, Size::x2large},
          .clusters = CountRange{1, 4},
          .priced = true,
          .prices = {CreditsPerHour(1), CreditsPerHour(2)}};
}

// A Medium that has long been up.
inline Observation medium_with(int running, int queued = 0, Now at = noon) {
  return {.asked = at.steady - 200ms,
          .at = at,
          .elapsed = 5s,
          .state = WarehouseState::started,
          .size = Size::medium,
          .cluster_range = CountRange{1, 4},
          .clusters = 1,
          .running = running,
          .queued = queued,
          .busy_since = at.steady - 1min,
          .last_busy = running > 0 ? at.steady : at.steady - 10s};
}

template <class T>
std::string_view code_of(const Proposed<T>& proposal) {
  return proposal ? proposal->why.reason->code : "nothing";
}

}  // namespace breakeven::warehouse

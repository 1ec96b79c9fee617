#pragma once

#include <array>
#include <optional>

#include "controllers/warehouse/policies/work_replay.hpp"
#include "controllers/warehouse/proposals.hpp"

namespace breakeven::warehouse {

// With an hour_value, follows the cost plus waiting of the sizes next to the present one, and says
// when one of them has a clear lead.
class SizeLead {
 public:
  // `allowed` are the sizes that it may move to just now.
  Proposed<Size> learn(const WorkReplay& latest, Size from, SizeRange allowed, const Terms& terms);

 private:
  // The work since another size began to lead, at the present size and at that one.
  struct Lead {
    std::optional<WallTime> since;
    ReplayedWork here;
    ReplayedWork there;
    Duration added{};    // At that size, beyond the resting one.
    Duration allowed{};  // Likewise.
  };

  std::array<Lead, 2> leads_;  // A size down, and a size up.
};

}  // namespace breakeven::warehouse

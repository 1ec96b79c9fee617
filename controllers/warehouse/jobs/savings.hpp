#pragma once

#include <cmath>
#include <optional>

#include "controllers/warehouse/observation.hpp"

namespace breakeven::warehouse {

// Credits that were lately saved and have not been spent on upsizes. Under the promise, they are
// all that an upsize may put at risk.
class Savings {
 public:
  void observe(const Observation& seen) {
    // Older savings fade, so that no week spends what an earlier one saved.
    constexpr Duration half_life = 24h;
    if (at_ && spare_ > Credits{})
      spare_ = spare_ * std::exp2(-to_seconds(seen.at.steady - *at_) / to_seconds(half_life));
    if (at_) spare_ += seen.saved - counted_;
    counted_ = seen.saved;
    at_ = seen.at.steady;
  }
  // A job that cost less than at the resting size adds to them.
  void spend(Credits credits) { spare_ -= credits; }

  [[nodiscard]] Credits spare() const { return spare_; }

 private:
  Credits spare_;
  Credits counted_;
  std::optional<SteadyTime> at_;
};

}  // namespace breakeven::warehouse

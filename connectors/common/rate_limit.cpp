#include "connectors/common/rate_limit.hpp"

namespace breakeven::connectors {

Fallible<Done> RateLimit::take(const Call& call) {
  constexpr Duration time_to_answer = 500ms;
  const SteadyTime now = call.now().steady;
  const SteadyTime turn = drained_at_ - credit_;
  if (turn > now && turn - now + time_to_answer > call.remaining()) {
    co_return Failure{Fault::throttled, "held back to stay inside the rate limit", turn - now};
  }
  drained_at_ = std::max(drained_at_, now) + interval_;
  // In short steps, because the demo's clock runs faster than a timer does.
  while (call.now().steady < turn) {
    if (call.remaining() == Duration::zero()) co_return out_of_time();
    co_await call.sleep(std::clamp((turn - call.now().steady) / 64, 10ms, 250ms));
  }
  co_return Done{};
}

}  // namespace breakeven::connectors

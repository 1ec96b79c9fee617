#pragma once

#include <optional>
#include <string>

#include "core/decision.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {

// How old a target's last good reading is. Its age counts from when it was asked for.
class Freshness {
 public:
  // Until the first reading, it is stale once `patience` has passed.
  Freshness(SteadyTime now, Duration patience) : since_(now), stale_at_(now + patience) {}

  void on_reading(SteadyTime asked, Duration lasts) {
    since_ = asked_ = asked;
    stale_at_ = asked + lasts;
    problem_.reset();
  }
  void on_failure(std::string problem) { problem_ = std::move(problem); }

  [[nodiscard]] bool ever_read() const { return asked_ != long_ago; }
  [[nodiscard]] SteadyTime asked() const { return asked_; }
  // Why the last poll gave no reading, if it gave none.
  [[nodiscard]] const std::optional<std::string>& problem() const { return problem_; }

  // Good enough for an automatic change.
  [[nodiscard]] bool usable(SteadyTime now) const {
    return ever_read() && !problem_ && !stale(now);
  }
  // Old enough to alert about.
  [[nodiscard]] bool stale(SteadyTime now) const { return now > stale_at_; }

  [[nodiscard]] Why why_unusable(SteadyTime now) const {
    if (!problem_ && !stale(now)) return {&reason::starting};
    return {&reason::reading_stale,
            {{"age", now - since_}, {"problem", problem_.value_or("no reply has come")}}};
  }

 private:
  SteadyTime since_;
  SteadyTime asked_ = long_ago;
  SteadyTime stale_at_;
  std::optional<std::string> problem_;
};

}  // namespace breakeven

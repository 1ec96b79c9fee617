#include "controllers/runner/suggestions.hpp"

#include "controllers/runner/abilities.hpp"
#include "controllers/runner/move.hpp"
#include "core/reasons/runner.hpp"

namespace breakeven::runner {

bool Suggestions::is_news(const Situation& situation, int count) const {
  if (!last_) return true;
  if (situation.choice.source == Source::pinned) return count != last_->count;
  const Duration since = std::chrono::abs(situation.now.wall - last_->at);
  const bool advice = runs_on<AdvicePlatform>(situation.settings);
  if (count > last_->count) return !advice || since >= situation.settings.start_delay;
  return count < last_->count && since >= (advice ? 30min : 5min);
}

void Suggestions::on_count_right(WallTime now) {
  if (last_ && std::chrono::abs(now - last_->at) >= 30min) last_.reset();
}

int Suggestions::assumed_count(const Situation& situation) const {
  if (situation.pool.size() > 0) return situation.pool.size();
  return last_ ? last_->count : situation.settings.count.min;
}

std::optional<Why> Suggestions::advise(const Situation& situation) {
  const int current = assumed_count(situation);
  const int wanted = situation.wanted();
  if (wanted == situation.pool.size()) on_count_right(situation.now.wall);
  const bool lower = wanted < current;
  const bool load_known = !situation.pool.paused() && situation.pool.gap().empty();
  if (lower && !load_known && situation.choice.source != Source::pinned) return {};
  if (wanted == current || !is_news(situation, wanted)) return {};
  on_named(wanted, situation.now.wall);
  return because(lower ? reason::count_advised_lower : reason::count_advised, current, wanted,
                 situation.choice.wanted.why);
}

}  // namespace breakeven::runner

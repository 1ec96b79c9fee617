#include "controllers/runner/poll_schedule.hpp"

namespace breakeven::runner {
namespace {

constexpr Duration shortest_poll_period = 10s;
// A poll makes two calls to an ECS bucket that refills at 20 a second; a third is left to others.
constexpr Duration poll_spacing = 150ms;
// A restore hurries every runner at once, and must have their readings before it answers.
constexpr Duration hurried_spread = 15s;

Duration offset_of(const std::string& name, const Settings& settings) {
  const auto place = std::ranges::find(settings.runners, name, &RunnerSettings::name);
  return place == settings.runners.end() ? 0s : poll_spacing * (place - settings.runners.begin());
}

}  // namespace

Duration poll_period(const Settings& settings) {
  return std::max(shortest_poll_period, poll_spacing * std::ssize(settings.runners));
}

Duration reading_life(const Settings& settings) { return 3 * poll_period(settings) + 15s; }

PollSchedule::PollSchedule(const std::string& name, SteadyTime now, const Settings& settings)
    : offset_(offset_of(name, settings)), next_(now + offset_) {}

SteadyTime PollSchedule::due(PollNeed need) const {
  if (polling_) return never;
  const SteadyTime extra = last_ < need.first ? need.first : last_ + need.period;
  return std::max(std::min(next_, extra), backoff_.until());
}

void PollSchedule::on_sent(SteadyTime now, const Settings& settings) {
  polling_ = true;
  last_ = now;
  next_ = now + poll_period(settings);
}

void PollSchedule::on_answer(SteadyTime now, const Failure* failure) {
  polling_ = false;
  if (failure == nullptr) return backoff_.succeed();
  backoff_.fail(now, *failure);
}

void PollSchedule::hurry(SteadyTime now) {
  poll_by(now + offset_ % hurried_spread);
  backoff_.hurry();
}

}  // namespace breakeven::runner

#include "controllers/runner/policies/headroom.hpp"

#include <algorithm>
#include <cmath>

namespace breakeven::runner {
namespace {

using std::chrono::minutes;

constexpr int day = 24 * 60;
constexpr int week = 7 * day;
constexpr int usual_minutes = 20;
constexpr double price_to_add = 2;  // Times an instance's cost.

// How much a minute counts, by its age: the last few minutes, the last few hours, and this time of
// day on earlier days.
const std::vector<double>& weights() {
  static const std::vector<double> by_age = [] {
    const auto fading = [](double age, double memory) { return std::exp(-age / memory) / memory; };
    constexpr double reach = 6 * 60;
    std::vector<double> all(week);
    for (int age = 0; age < week; ++age) {
      const int days = (age + day / 2) / day;
      const double alike = days == 0 ? 0 : std::max(0.0, 1 - std::abs(age - days * day) / reach);
      all[age] = 0.3 * fading(age, 12) + 0.2 * fading(age, 240) +
                 0.2 * std::pow(0.9, days) * alike / reach;
    }
    return all;
  }();
  return by_age;
}

// `surprises[n]` is the weight of the minutes that brought n tasks more than expected. An instance
// on top of s spare slots serves min(n - s, slots) of them; this is the least s at which that is
// worth no more than `price`.
double spare_worth(const std::vector<double>& surprises, int slots, double price) {
  const int size = static_cast<int>(surprises.size());
  std::vector<double> at_least(size + 1);
  double served = 0;
  for (int spare = size - 1; spare > 0; --spare) {
    at_least[spare] = at_least[spare + 1] + surprises[spare];
    served += at_least[spare] - at_least[std::min(size, spare + slots)];
    if (served > price) return spare;
  }
  return 0;
}

double low_demand(const DemandHistory& history, Minute now) {
  std::vector<int> recent;
  history.replay(now - 30min, now, [&](Minute /*minute*/, int demand, bool /*foreseen*/) {
    recent.push_back(demand);
  });
  if (recent.size() < 10) return 0;
  std::ranges::sort(recent);
  return recent[recent.size() / 5];
}

}  // namespace

double Headroom::expected(double demand) const { return 0.5 * demand + 0.3 * usual; }

Headroom weigh_headroom(const DemandHistory& history, Minute now, const RunnerSettings& settings) {
  struct Outlook {
    int demand = 0;
    double expected = 0;
  };
  // What was expected, one start delay ahead, in each of the last few minutes.
  const int delay = std::max(1, static_cast<int>(lead_of(settings).count()));
  std::vector<Outlook> outlooks(delay);
  Headroom headroom{.low = low_demand(history, now)};
  std::vector<double> surprises;
  double total = 0.05;  // As if a little of the past had been calm.
  int unforeseen = 0;
  const double* weight_at = weights().data();
  history.replay(now - minutes(week), now, [&](Minute minute, int demand, bool foreseen) {
    Outlook& earlier = outlooks[headroom.minutes_known % delay];
    const double weight =
        headroom.minutes_known < delay ? 0 : weight_at[(now - minute).count() - 1];
    total += weight;
    if (!foreseen) {
      const auto surprise =
          static_cast<std::size_t>(std::max(0.0, demand - earlier.expected + 0.5));
      if (surprise >= surprises.size()) surprises.resize(surprise + 1);
      surprises[surprise] += weight;
      headroom.typical_rise += weight * std::max(0, demand - earlier.demand);
      unforeseen = demand;
    }
    ++headroom.minutes_known;
    headroom.usual +=
        (unforeseen - headroom.usual) / std::min(headroom.minutes_known, usual_minutes);
    earlier = {demand, headroom.expected(unforeseen)};
  });
  headroom.typical_rise /= total;
  if (settings.hour_value > DollarsPerHour{}) {
    const double price = settings.instance_hour_cost / settings.hour_value * total;
    headroom.spare_to_add =
        spare_worth(surprises, settings.tasks_per_instance, price * price_to_add);
    headroom.spare_to_keep = spare_worth(surprises, settings.tasks_per_instance, price);
  }
  return headroom;
}

}  // namespace breakeven::runner

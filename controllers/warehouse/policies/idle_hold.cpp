#include "controllers/warehouse/policies/idle_hold.hpp"

#include <array>
#include <span>

namespace breakeven::warehouse {
namespace {

constexpr std::array<Duration, 11> idle_holds{0s, 3s, 6s, 9s, 13s, 18s, 24s, 32s, 45s, 60s, 120s};
constexpr std::array<Duration, 13> usual_periods{2min, 3min, 5min, 10min, 15min, 20min, 30min,
                                                 1h,   2h,   3h,   4h,    6h,    24h};
constexpr double resume_seconds = 1;
// Estimates: work is this much slower, for this long, after a resume.
constexpr double cold_slowdown = 0.15;
constexpr double cold_seconds = 30;

// Bills the past under one hold. All costs are in seconds of the warehouse.
class Hindsight {
 public:
  Hindsight(const std::vector<Span>& spans, double impatience)
      : fresh_(spans.size() + 1), warm_(spans.size() + 1) {
    for (const Span& span : spans) {
      starts_.push_back(to_seconds(span.start - spans.front().start));
      ends_.push_back(to_seconds(span.end - spans.front().start));
    }
    for (std::size_t i = 0; i < spans.size(); ++i) {
      double cold_work = 0;
      std::size_t last = i;
      for (std::size_t j = i; j < spans.size() && starts_[j] < starts_[i] + minimum; last = j++) {
        if (starts_[j] < starts_[i] + cold_seconds)
          cold_work += std::min(ends_[j] - starts_[j], minimum);
      }
      last_in_minute_.push_back(last);
      const bool outlasts_minute = ends_[i] > starts_[i] + minimum;
      chill_.push_back(impatience * resume_seconds +
                       cold_slowdown * cold_work * (impatience + (outlasts_minute ? 1 : 0)));
    }
  }

  double bill(Duration hold) {
    for (std::size_t i = starts_.size(); i-- > 0;) {
      warm_[i] = ends_[i] - starts_[i] + after(i, ends_[i], to_seconds(hold));
      const std::size_t last = last_in_minute_[i];
      const double free_until = std::max(ends_[last], starts_[i] + minimum);
      fresh_[i] = chill_[i] + free_until - starts_[i] + after(last, free_until, to_seconds(hold));
    }
    return fresh_.front();
  }

  // Under the hold last billed.
  [[nodiscard]] double resume_cost(std::size_t span) const { return fresh_[span] - warm_[span]; }

 private:
  static constexpr double minimum = to_seconds(billing_minimum);

  // All that is paid from `time` on, when span `last` is the latest to have run.
  [[nodiscard]] double after(std::size_t last, double time, double hold) const {
    const double give_up = std::max(time, ends_[last] + hold);
    const std::size_t next = last + 1;
    if (next < starts_.size() && starts_[next] <= give_up)
      return starts_[next] - time + warm_[next];
    return give_up - time + fresh_[next];
  }

  std::vector<double> starts_, ends_, chill_;
  std::vector<std::size_t> last_in_minute_;
  // The bill from each span on, if it finds the warehouse suspended, or up with no minute prepaid.
  std::vector<double> fresh_, warm_;
};

// The share of spans that began as another had one `lag` before.
double repeat_share(const std::vector<Span>& spans, Duration lag) {
  constexpr Duration tolerance = 3s;
  int tried = 0;
  int repeated = 0;
  auto earlier = spans.begin();
  for (const Span& span : spans) {
    const WallTime then = span.start - lag;
    if (then < spans.front().start) continue;
    while (earlier->start < then - tolerance) ++earlier;
    ++tried;
    repeated += earlier->start <= then + tolerance ? 1 : 0;
  }
  return repeated / (tried + 3.0);
}

std::optional<Duration> find_period(const std::vector<Span>& spans) {
  std::optional<Duration> best;
  // Dense work matches any lag by chance, which one that no schedule uses shows.
  double to_beat = 0.4 + 0.6 * repeat_share(spans, 437s);
  for (const Duration period : usual_periods) {
    if (period * 2 > spans.back().end - spans.front().start) break;
    const double share = repeat_share(spans, period);
    if (share <= to_beat) continue;
    best = period;
    to_beat = share + 0.03;
  }
  return best;
}

}  // namespace

void IdleHold::learn(const Timeline& timeline, double impatience) {
  const std::vector<Span>& spans = timeline.spans();
  if (spans.empty() || timeline.revision() <= learned_at_ + spans.size() / 12) return;
  learned_at_ = timeline.revision();

  Hindsight past(spans, impatience);
  double least = past.bill(hold_ = 0s);
  for (const Duration hold : std::span(idle_holds).subspan(1)) {
    // The next gap may be the long one, so a hold must have won by more than its own length.
    const double bill = past.bill(hold) + to_seconds(hold);
    if (bill >= least) continue;
    least = bill;
    hold_ = hold;
  }
  period_ = find_period(spans);
  resume_costs_.clear();
  if (!period_) return;
  past.bill(hold_);
  for (std::size_t i = 0; i < spans.size(); ++i)
    resume_costs_.push_back(static_cast<float>(past.resume_cost(i)));
  last_start_ = spans.back().start;
}

Duration IdleHold::stay(const Timeline& timeline, WallTime now, Duration idle) const {
  const auto by_period = period_ ? stay_by_period(timeline.spans(), now) : std::nullopt;
  return by_period.value_or(std::max<Duration>(0s, hold_ - idle));
}

std::optional<Duration> IdleHold::stay_by_period(const std::vector<Span>& spans,
                                                 WallTime now) const {
  // Old spans fall off the front, so costs are matched to spans from the back.
  const auto learned_end = std::ranges::upper_bound(spans, last_start_, {}, &Span::start);
  std::array<double, idle_holds.size()> gains{};
  int precedents = 0;
  for (int back = 1; back <= 24; ++back) {
    const WallTime then = now - back * *period_;
    const auto next = std::ranges::upper_bound(spans, then, {}, &Span::start);
    if (next == spans.begin()) break;
    const auto from_back = static_cast<std::size_t>(learned_end - next);
    if (next >= learned_end || from_back > resume_costs_.size() || std::prev(next)->end > then)
      continue;
    ++precedents;
    const Duration gap = next->start - then;
    const double resume_cost = resume_costs_[resume_costs_.size() - from_back];
    for (std::size_t i = 1; i < idle_holds.size(); ++i) {
      gains[i] += gap <= idle_holds[i] ? resume_cost - to_seconds(gap) : -to_seconds(idle_holds[i]);
    }
  }
  if (precedents < 2) return std::nullopt;
  return idle_holds[static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin())];
}

}  // namespace breakeven::warehouse

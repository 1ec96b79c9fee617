#include "controllers/warehouse/jobs/job_curve.hpp"

#include <cmath>
#include <functional>
#include <numeric>

namespace breakeven::warehouse {
namespace {

// Run time on n nodes is a level times (serial + (1 + spill * max(0, 1 - n / fit)) / n^power).
struct CurveShape {
  double prior;
  std::array<double, size_count> log_time;
  int spills_below;  // A size's index.
};

const std::vector<CurveShape>& curve_shapes() {
  static const std::vector<CurveShape> shapes = [] {
    std::vector<CurveShape> all;
    const auto add = [&](double prior, double power, double serial, int fit, double spill) {
      CurveShape shape{prior, {}, fit};
      for (int i = 0; i < size_count; ++i) {
        const double spilling = 1 + spill * std::max(0.0, 1 - std::exp2(i - fit));
        shape.log_time[i] = std::log(serial + spilling / std::exp2(i * power));
      }
      all.push_back(shape);
    };
    // A power below 1 is mostly the same as more serial work, so it gets little weight of its own.
    for (const auto& [power, prior] : {std::pair{1.0, 0.97}, {0.75, 0.03}}) {
      for (const double serial :
           {0.0, 0.001, 0.003, 0.007, 0.014, 0.028, 0.06, 0.13, 0.3, 1.0, 8.0}) {
        const double weight = serial < 0.2 ? prior : prior / 2;
        add(weight, power, serial, 0, 0);
        for (int fit = 1; fit <= 7; ++fit) {
          for (const double spill : {0.7, 1.5, 3.5})
            add(weight * (spill < 2 ? 0.12 : 0.04), power, serial, fit, spill);
        }
      }
    }
    return all;
  }();
  return shapes;
}

// For each run: how far the data drifts, and how often and how far it jumps or the run is odd.
constexpr double level_drift = 0.01 * 0.01;
constexpr double surprise_chance = 0.02;
constexpr double surprise_variance = 0.8 * 0.8;

double density(double error, double variance) {
  return std::exp(-error * error / (2 * variance)) / std::sqrt(variance);
}

double log_seconds_of(const Run& run) { return std::log(std::max(0.5, to_seconds(run.runtime))); }

// From runs in a row at one size, starting from a guess of 13%.
double noise_of(const std::vector<Run>& runs) {
  double count = 6;
  double sum = count * 0.13 * 0.13;
  for (std::size_t i = 1; i < runs.size(); ++i) {
    if (runs[i].size != runs[i - 1].size) continue;
    const double change = log_seconds_of(runs[i]) - log_seconds_of(runs[i - 1]);
    sum += std::min(change * change / 2, 4 * sum / count);
    count += 1;
  }
  return sum / count;
}

// Overlapped runs count only for a job that lately has had no other kind, which would otherwise
// never learn anything.
std::vector<Run> trusted_runs(std::vector<Run> runs) {
  const auto recent = runs.end() - std::min<std::ptrdiff_t>(std::ssize(runs), 8);
  if (!std::all_of(recent, runs.end(), std::mem_fn(&Run::overlapped)))
    std::erase_if(runs, std::mem_fn(&Run::overlapped));
  return runs;
}

// One account of how much data the job has now.
struct Level {
  double weight;
  double mean;
  double variance;

  [[nodiscard]] Level seeing(double value, double noise) const {
    const double gain = variance / (variance + noise);
    return {weight * density(value - mean, variance + noise), mean + gain * (value - mean),
            variance * (1 - gain)};
  }
};

Level blend(const Level& a, const Level& b) {
  const double weight = a.weight + b.weight;
  if (weight <= 0) return a;
  const double share = b.weight / weight;
  const double apart = b.mean - a.mean;
  return {weight, a.mean + share * apart,
          std::lerp(a.variance, b.variance, share) + share * (1 - share) * apart * apart};
}

// Follows the level through the runs. A surprise is either an odd run or new data, and only the
// next run tells which, so one is carried on as an account of its own.
Level follow_level(const CurveShape& shape, const std::vector<Run>& runs,
                   const std::vector<double>& logs, double noise) {
  const auto level_in = [&](std::size_t i) {
    return logs[i] - shape.log_time[index_of(runs[i].size)];
  };
  Level steady{shape.prior, level_in(0), noise};
  Level jumped{0, 0, 1};
  for (std::size_t i = 1; i < runs.size(); ++i) {
    const double value = level_in(i);
    steady.variance += level_drift;
    Level surprised = blend(steady, jumped);
    surprised.weight *= surprise_chance;
    const Level odd_run = surprised.seeing(value, surprise_variance);
    surprised.variance += surprise_variance;
    steady = blend(blend(steady.seeing(value, noise), jumped.seeing(value, noise)), odd_run);
    jumped = surprised.seeing(value, noise);
  }
  return blend(steady, jumped);
}

}  // namespace

void JobRuns::add(const Run& run) {
  runs.push_back(run);
  if (runs.size() <= most_runs) return;
  // Runs around a change of size show the curve, so the oldest plain repeat goes first.
  std::size_t spare = 2;
  const auto is_repeat = [&](std::size_t i) {
    return std::all_of(&runs[i - 2], &runs[i + 3],
                       [&](const Run& other) { return other.size == runs[i].size; });
  };
  while (spare < most_runs / 2 && !is_repeat(spare)) ++spare;
  const bool outdated = runs.front().ended < run.ended - std::chrono::days{90};
  runs.erase(runs.begin() +
             static_cast<std::ptrdiff_t>(outdated || spare == most_runs / 2 ? 0 : spare));
}

JobCurve::JobCurve(const std::vector<Run>& all_runs) {
  const std::vector<Run> runs = trusted_runs(all_runs);
  noise_ = noise_of(runs);
  std::vector<double> logs;
  int spilled_at = -1;
  for (const Run& run : runs) {
    logs.push_back(log_seconds_of(run));
    if (run.spilled) spilled_at = std::max(spilled_at, index_of(run.size));
  }
  double most = 0;
  for (const CurveShape& shape : curve_shapes()) {
    const Level level = follow_level(shape, runs, logs, noise_);
    Candidate candidate{level.weight, shape.log_time, std::min(level.variance, 4 * noise_)};
    if (shape.spills_below <= spilled_at) candidate.weight *= 0.05;
    // People keep a job near a size that it fits in.
    const int sizes_short = shape.spills_below - index_of(runs.front().size);
    if (shape.spills_below > 0 && (sizes_short < 0 || sizes_short > 2)) candidate.weight *= 0.2;
    for (double& log_seconds : candidate.log_seconds) log_seconds += level.mean;
    most = std::max(most, candidate.weight);
    candidates_.push_back(candidate);
  }
  // Runs that no curve explains leave every weight at zero, and then all curves count alike.
  std::erase_if(candidates_, [&](const Candidate& c) { return c.weight < most * 1e-3; });
  double total = 0;
  for (Candidate& candidate : candidates_)
    total += candidate.weight = most > 0 ? candidate.weight / most : 1;
  for (Candidate& candidate : candidates_) candidate.weight /= total;
}

Duration JobCurve::expected(Size size) const {
  double seconds = 0;
  for (const Candidate& c : candidates_)
    seconds += c.weight * std::exp(c.log_seconds[index_of(size)]);
  return from_seconds(seconds);
}

Duration JobCurve::slowest(Size size) const {
  double mean = 0;
  double square = 0;
  for (const Candidate& c : candidates_) {
    const double log_seconds = c.log_seconds[index_of(size)];
    mean += c.weight * log_seconds;
    square += c.weight * (log_seconds * log_seconds + c.doubt);
  }
  return from_seconds(
      std::exp(mean + 1.28 * std::sqrt(std::max(0.0, square - mean * mean) + noise_)));
}

Quote JobCurve::quote(const Prices& prices, Size size) const {
  Quote mean{size, expected(size), {}, {}};
  for (const Candidate& c : candidates_) {
    const Quote one = prices.quote(size, from_seconds(std::exp(c.log_seconds[index_of(size)])));
    mean.credits += one.credits * c.weight;
    mean.waiting += one.waiting * c.weight;
  }
  return mean;
}

Credits JobCurve::lesson(const Prices& prices, Size size, SizeRange choices) const {
  // Each run time that might be seen would reweigh the curves, and might change the best size.
  using Costs = std::array<double, size_count>;
  constexpr int outcomes = 15;
  const int tried = index_of(size);
  const auto [fastest, slowest] = std::ranges::minmax_element(
      candidates_, {}, [&](const Candidate& c) { return c.log_seconds[tried]; });
  const double low = fastest->log_seconds[tried] - 2 * std::sqrt(noise_);
  const double high = slowest->log_seconds[tried] + 2 * std::sqrt(noise_);
  std::array<Costs, outcomes> after{};
  Costs before{};
  for (const Candidate& c : candidates_) {
    std::array<double, outcomes> chances{};
    for (int k = 0; k < outcomes; ++k) {
      chances[k] = density(std::lerp(low, high, k / (outcomes - 1.0)) - c.log_seconds[tried],
                           noise_ + c.doubt);
    }
    const double total = std::accumulate(chances.begin(), chances.end(), 1e-300);
    for (int i = index_of(choices.min); i <= index_of(choices.max); ++i) {
      const double cost =
          c.weight *
          prices.quote(size_at(i), from_seconds(std::exp(c.log_seconds[i]))).total().value();
      before[i] += cost;
      for (int k = 0; k < outcomes; ++k) after[k][i] += cost * chances[k] / total;
    }
  }
  const auto least = [&](const Costs& costs) {
    return *std::min_element(costs.begin() + index_of(choices.min),
                             costs.begin() + index_of(choices.max) + 1);
  };
  double gain = least(before);
  for (const Costs& costs : after) gain -= least(costs);
  return Credits(std::max(0.0, gain));
}

}  // namespace breakeven::warehouse

#include "analysis/explain.hpp"

#include <algorithm>

#include "analysis/promise.hpp"
#include "core/measured.hpp"

namespace breakeven::analysis {
namespace {

// Under the promise, a size that costs this many times as much costs about the same.
constexpr double about_the_same = 1.05;

Quote quote_at(const JobQuestion& job, Size size, std::optional<double> speedup) {
  const Prices prices{job.per_node, job.hour_value.value_or(CreditsPerHour{}),
                      job.running ? nodes_of(job.size) : 0};
  return prices.quote(size, scaled_runtime(job.runtime, job.size, size, speedup));
}

std::optional<Duration> shortest_run_that_pays(JobQuestion job, Size larger) {
  const auto pays = [&](Duration runtime) {
    job.runtime = runtime;
    const Quote before = quote_at(job, job.size, job.speedup);
    const Quote after = quote_at(job, larger, job.speedup);
    return job.hour_value ? after.total() < before.total()
                          : after.credits <= before.credits * about_the_same;
  };
  // Minimums weigh less as a run grows, so once a move pays it goes on paying.
  Duration too_short = 0s;
  Duration enough = std::chrono::days{30};
  if (!pays(enough)) return std::nullopt;
  while (enough - too_short > 100ms) {
    const Duration middle = (too_short + enough) / 2;
    (pays(middle) ? enough : too_short) = middle;
  }
  return enough;
}

SizeAnswer answer_at(const JobQuestion& job, Size size) {
  const Quote quote = quote_at(job, size, job.speedup);
  const Quote rigid = quote_at(job, size, speedup_range.min);
  const Quote doubling = quote_at(job, size, speedup_range.max);
  const auto [shortest, longest] = std::minmax({quote.runtime, rigid.runtime, doubling.runtime});
  const auto [least, most] = std::minmax({quote.credits, rigid.credits, doubling.credits});
  return {quote,
          {shortest, longest},
          {least, most},
          size > job.size ? shortest_run_that_pays(job, size) : std::nullopt};
}

Quote least_in_total(const JobAnswer& answer) {
  Quote best = answer.present;
  for (const SizeAnswer& size : answer.sizes) {
    if (size.quote.total().micros() < best.total().micros()) best = size.quote;
  }
  return best;
}

Quote best_by_promise(const JobAnswer& answer) {
  const Duration usual = answer.present.runtime;
  const Duration slowest = usual + allowed_delay(usual, default_max_slowdown, least_job_allowance);
  Quote cheapest = answer.present;
  for (const SizeAnswer& size : answer.sizes) {
    const Quote& quote = size.quote;
    if (quote.runtime <= slowest && quote.credits < cheapest.credits) cheapest = quote;
  }
  Quote best = cheapest;
  for (const SizeAnswer& size : answer.sizes) {
    const Quote& quote = size.quote;
    if (quote.credits <= cheapest.credits * about_the_same && quote.runtime < best.runtime) {
      best = quote;
    }
  }
  return best;
}

}  // namespace

JobAnswer explain(const JobQuestion& question) {
  JobAnswer answer{.present = quote_at(question, question.size, question.speedup),
                   .speedup = question.speedup.value_or(usual_speedup(question.runtime))};
  for (int index = index_of(question.offered.min); index <= index_of(question.offered.max);
       ++index) {
    answer.sizes.push_back(answer_at(question, size_at(index)));
  }
  const Quote best = question.hour_value ? least_in_total(answer) : best_by_promise(answer);
  answer.best = answer_at(question, best.size);
  return answer;
}

}  // namespace breakeven::analysis

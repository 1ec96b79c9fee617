#include "analysis/explain.hpp"

namespace breakeven::analysis {

JobAnswer explain(const JobQuestion& question) {
  const Prices& prices = question.prices;
  const Quote present = prices.quote(question.size, question.runtime);
  JobAnswer answer{.present = present, .best = present};
  for (int index = index_of(question.offered.min); index <= index_of(question.offered.max);
       ++index) {
    const Size size = size_at(index);
    const Quote quote =
        prices.quote(size, scaled_runtime(question.runtime, question.size, size, question.speedup));
    answer.sizes.push_back({quote, size > question.size ? break_even_runtime(prices, question.size,
                                                                             size, question.speedup)
                                                        : std::nullopt});
    if (quote.total().micros() < answer.best.total().micros()) answer.best = quote;
  }
  return answer;
}

}  // namespace breakeven::analysis

#include "analysis/explain.hpp"

#include <gtest/gtest.h>

namespace breakeven::analysis {
namespace {

TEST(Explain, AShortJobCannotRepayAnUpsizeAndALongOneCan) {
  JobQuestion question{.size = Size::medium,
                       .runtime = 20s,
                       .speedup = 2,
                       .offered = {Size::medium, Size::large},
                       .hour_value = CreditsPerHour(2)};
  EXPECT_EQ(explain(question).best.quote.size, Size::medium);
  question.runtime = 10min;
  const JobAnswer answer = explain(question);
  EXPECT_EQ(answer.best.quote.size, Size::large);
  EXPECT_EQ(answer.best.quote.runtime, 5min);
  // 4t + 2t = 8 x 60 + 2t / 2
  EXPECT_NEAR(to_seconds(answer.sizes.at(1).pays_from.value()), 96, 0.2);

  // 4 x 60 + 16t = 8 x 60 + 16t / 2
  question.hour_value = CreditsPerHour(16);
  EXPECT_NEAR(to_seconds(explain(question).sizes.at(1).pays_from.value()), 30, 0.2);
  question.hour_value = CreditsPerHour(0);
  question.speedup = 1.6;
  EXPECT_FALSE(explain(question).sizes.at(1).pays_from);
}

TEST(Explain, ThePromiseTakesOnlyTimeThatIsFree) {
  const auto best = [](Duration runtime, std::optional<double> speedup = {}) {
    return explain({Size::medium, runtime, speedup}).best.quote.size;
  };
  EXPECT_EQ(best(70s), Size::medium);
  EXPECT_EQ(best(2min), Size::large);
  EXPECT_EQ(best(10min), Size::x2large);
  EXPECT_EQ(best(10min, 1.6), Size::medium);
  // A smaller size may add a tenth, or five seconds.
  EXPECT_EQ(best(10min, 1.07), Size::small);
  EXPECT_EQ(best(3s), Size::small);
}

TEST(Explain, EachSizeRangesFromNoScalingToDoubling) {
  const JobAnswer answer = explain({Size::medium, 8s});
  const SizeAnswer& larger = answer.sizes.at(index_of(Size::xlarge));
  EXPECT_EQ(larger.runtime, (Range<Duration>{2s, 8s}));
  EXPECT_GT(larger.quote.runtime, 2s);
  EXPECT_LT(larger.quote.runtime, 8s);
  EXPECT_EQ(answer.sizes.at(0).runtime, (Range<Duration>{8s, 32s}));

  const Range<Credits> credits =
      explain({Size::medium, 1h}).sizes.at(index_of(Size::large)).credits;
  EXPECT_EQ(credits, (Range<Credits>{Credits(4), Credits(8)}));
}

}  // namespace
}  // namespace breakeven::analysis

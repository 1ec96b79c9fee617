#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "controllers/budget/budget.hpp"
#include "core/fields.hpp"

namespace breakeven::budget_clock_tests {
namespace {

using namespace std::chrono;

constexpr WallTime mid_march{sys_days{year{2026} / 3 / 20} + 12h};

// A budget of 100 credits, on a clock that can be wrong.
struct Clocked {
  // Spends evenly, and reviews every four minutes.
  void run(Duration span, double credits = 0) {
    const auto reviews = span / 4min;
    for (int review = 0; review < reviews; ++review) {
      now += 4min;
      budget.advance(now + error, settings.period);
      budget.add(Credits(credits / static_cast<double>(reviews)));
      for (const Why& why : budget.review(now + error, settings)) {
        if (why.reason->code == "budget_threshold") ++told;
      }
    }
  }
  void restart() { budget = from_fields<budget::Budget>(to_fields(budget)); }
  [[nodiscard]] double spent() const { return budget.spending.spent().value(); }

  WallTime now = mid_march;
  Duration error{};
  BudgetSettings settings{"all", {"WH"}, Credits(100), Period::monthly};
  budget::Budget budget;
  int told = 0;
};

TEST(BudgetClock, NoStepsLoseSpendOrRepeatAThreshold) {
  EXPECT_TRUE(rc::check([] {
    Clocked clocked;
    clocked.settings.period = *rc::gen::element(Period::daily, Period::weekly, Period::monthly,
                                                Period::quarterly, Period::yearly);
    clocked.run(1h, 60);
    const int steps = *rc::gen::inRange(1, 9);
    for (int step = 0; step < steps; ++step) {
      const Duration unit = *rc::gen::element<Duration>(0s, 1min, 1h, 24h, 40 * 24h);
      clocked.error = unit * *rc::gen::resize(100, rc::gen::inRange(-40, 41));
      if (*rc::gen::arbitrary<bool>()) clocked.restart();
      clocked.run(8min, 1);
    }
    clocked.error = {};
    clocked.told = 0;
    clocked.run(8min);
    RC_ASSERT(std::abs(clocked.spent() - (60 + steps)) < 0.001);
    RC_ASSERT(clocked.told == 0);
  }));
}

TEST(BudgetClock, AClockThatIsPutRightOnlyRoughlyStillFindsItsSpend) {
  for (const Duration error : {days{40}, days{-40}, days{400}}) {
    Clocked clocked;
    clocked.run(1h, 60);
    clocked.error = error;
    clocked.run(1h, 5);
    clocked.error = -3h;
    clocked.run(1h);
    EXPECT_NEAR(clocked.spent(), 65, 0.001);
    EXPECT_EQ(clocked.told, 1);
  }
}

TEST(BudgetClock, APeriodThatWasShownEarlyStartsEmptyWhenItComes) {
  for (const Duration downtime : {0h, 72h}) {
    Clocked clocked;
    clocked.run(1h, 60);
    clocked.error = days{13};
    clocked.run(1h, 5);
    clocked.error = {};
    clocked.run(days{11});
    clocked.now += downtime;
    clocked.run(days{1});
    EXPECT_EQ(clocked.spent(), 0);
    clocked.run(1h, 55);
    EXPECT_EQ(clocked.told, 2);
  }
}

TEST(BudgetClock, AFastClockThatRunsIntoTheNextPeriodLosesNothing) {
  Clocked clocked;
  clocked.run(1h, 60);
  clocked.error = days{11};
  clocked.run(days{1}, 5);
  clocked.error = {};
  clocked.run(1h);
  EXPECT_NEAR(clocked.spent(), 65, 0.001);
}

TEST(BudgetClock, AFirstStartOnAWrongClockKeepsItsSpend) {
  Clocked clocked{.error = days{400}};
  clocked.run(1h, 60);
  clocked.error = {};
  clocked.run(1h);
  EXPECT_NEAR(clocked.spent(), 60, 0.001);
  EXPECT_EQ(clocked.told, 1);
  clocked.run(days{12});
  EXPECT_EQ(clocked.spent(), 0);
}

TEST(BudgetClock, MeteringReadOnAWrongClockLowersNothing) {
  Clocked clocked;
  clocked.run(1h, 60);
  clocked.error = days{-10};
  clocked.run(1h);
  budget::Spending& spending = clocked.budget.spending;
  spending.reconcile(clocked.now + clocked.error, spending.metering_since(),
                     {{mid_march - days{15}, Credits(2)}, {mid_march, Credits(58)}});
  EXPECT_NEAR(clocked.spent(), 60, 0.001);
}

TEST(BudgetClock, DowntimeBeginsANewPeriodAndTheOldOneIsSoonForgotten) {
  Clocked clocked;
  clocked.run(1h, 60);
  const std::size_t usual = to_fields(clocked.budget).size();
  clocked.now += days{15};
  clocked.run(1h, 1);
  EXPECT_NEAR(clocked.spent(), 1, 0.001);
  clocked.run(days{12});
  EXPECT_EQ(to_fields(clocked.budget).size(), usual);
}

}  // namespace
}  // namespace breakeven::budget_clock_tests

#include "controllers/target/shared_value.hpp"

#include <gtest/gtest.h>

namespace breakeven {
namespace {

using Value = SharedValue<int>;

Now at_minute(int minute) { return Now{SteadyTime{}, WallTime{1000h}} + minute * 1min; }

TEST(SharedValue, NamesWhatOthersDid) {
  using enum OutsideChange;
  struct Step {
    int minute;
    int seen;
    OutsideChange expected;
  };
  struct Case {
    const char* name;
    std::optional<Value::Need> need;
    std::vector<Step> steps;  // We write our need back after each.
  };
  const Value::Need automatic{4};
  const Value::Need overridden{4, true};
  for (const Case& one : std::vector<Case>{
           {"no change", automatic, {{1, 4, none}}},
           {"an increase", automatic, {{1, 8, increase}}},
           {"two decreases", automatic, {{1, 2, decrease}, {59, 2, repeated_decrease}}},
           {"decreases far apart", automatic, {{1, 2, decrease}, {62, 2, decrease}}},
           {"not controlled", std::nullopt, {{1, 2, harmless}, {2, 9, harmless}}},
           {"a fight", overridden, {{1, 8, against_override}, {2, 2, contested}}},
           {"no fight", overridden, {{1, 8, against_override}, {30, 8, against_override}}}}) {
    Value value(1h);
    value.observe(4, one.need, at_minute(0));
    for (const Step& step : one.steps) {
      EXPECT_EQ(value.observe(step.seen, one.need, at_minute(step.minute)), step.expected)
          << one.name << " at minute " << step.minute;
      value.on_sent(4, at_minute(step.minute).wall);
      value.on_written(4);
    }
  }
}

TEST(SharedValue, UndoesAWriteInDoubtAsIfItHadLanded) {
  for (const Fault fault : {Fault::unknown_outcome, Fault::denied}) {
    Value value(1h);
    const Now now = at_minute(0);
    value.observe(4, {{4}}, now);
    value.on_sent(8, now.wall);
    value.on_failed(fault, now.steady);
    EXPECT_EQ(value.needs_write(4, now.steady), fault == Fault::unknown_outcome);
    EXPECT_FALSE(value.needs_write(4, now.steady + late_landing));
    // Either way, it is ours if it shows up.
    EXPECT_EQ(value.observe(8, {{4}}, now + 5s), OutsideChange::none);
    EXPECT_TRUE(value.ours());
    EXPECT_EQ(value.found(), 4);
  }
}

TEST(SharedValue, AWriteInDoubtIsOursHoweverLateTheNextReadingComes) {
  Value value(1h);
  value.restore({.known = 4, .found = 4, .unconfirmed = {8}, .last_sent = at_minute(0).wall},
                at_minute(30));
  value.observe(8, std::nullopt, at_minute(30));
  EXPECT_TRUE(value.ours());
}

TEST(SharedValue, IsNoLongerOursOnceSomeoneElseWritesIt) {
  Value value(1h);
  value.observe(4, {{4}}, at_minute(0));
  value.on_sent(8, at_minute(0).wall);
  value.on_written(8);
  value.observe(16, {{8}}, at_minute(1));
  EXPECT_FALSE(value.ours());
}

TEST(SharedValue, AClockSetBackDoesNotStretchAYield) {
  Value value(1h);
  value.restore({.known = 2, .yielded_until = at_minute(60).wall}, at_minute(0));
  value.observe(2, {{4}}, {at_minute(1).steady, at_minute(1).wall - 400h});
  EXPECT_FALSE(value.yielded());
}

}  // namespace
}  // namespace breakeven

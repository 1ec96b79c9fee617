#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "core/break_even.hpp"
#include "core/fields.hpp"
#include "core/request.hpp"
#include "core/schedule.hpp"

namespace breakeven {
namespace {

TEST(Sizes, EverySpellingIsTheSameSize) {
  for (const char* text : {"xxlarge", "2X-Large", "X2LARGE", "2xl", " 2X-LARGE "})
    EXPECT_EQ(parse_size(text), Size::x2large) << text;
  for (int i = 0; i < size_count; ++i) EXPECT_EQ(parse_size(name_of(size_at(i))), size_at(i));
  for (const char* text : {"", "-", "7XL", "huge"}) EXPECT_FALSE(parse_size(text)) << text;
}

TEST(Durations, ReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_duration("2h30m"), 150min);
  EXPECT_EQ(parse_duration("1.5H"), 90min);
  EXPECT_EQ(parse_duration("1m 500ms"), 60'500ms);
  for (const char* text : {"", "90", "-5m", "5m2h", "nanh", "infs", "1e9s", "99999d"})
    EXPECT_FALSE(parse_duration(text)) << text;
}

RC_GTEST_PROP(Durations, SurviveFormatting, (std::uint32_t milliseconds)) {
  RC_ASSERT(parse_duration(format_duration(Duration(milliseconds))) == Duration(milliseconds));
}

double node_seconds(const ClusterBill& bill, Duration at) {
  return bill.owed(CreditsPerHour(3600), SteadyTime(at)).value();
}

TEST(Billing, EachStartPaysItsOwnMinute) {
  ClusterBill bill;
  bill.run(2, SteadyTime(0s));
  bill.run(0, SteadyTime(30s));
  EXPECT_DOUBLE_EQ(node_seconds(bill, 30s), 120);
  bill.run(2, SteadyTime(40s));
  EXPECT_DOUBLE_EQ(node_seconds(bill, 101s), 120 + 122);
}

TEST(Billing, AnUpsizePaysAMinuteOnTheAddedNodesOnly) {
  ClusterBill bill;
  bill.run(2, SteadyTime(0s));
  bill.run(4, SteadyTime(100s));
  EXPECT_EQ(bill.paid_until(), SteadyTime(160s));
  bill.run(2, SteadyTime(110s));
  EXPECT_DOUBLE_EQ(node_seconds(bill, 110s), 2 * 110 + 2 * 60);
}

WallTime march(int day, Duration time) {
  return std::chrono::sys_days{std::chrono::year{2026} / 3 / day} + time;
}

TEST(Schedules, AWeekdayWindowIsInactiveOnSaturday) {
  const Schedule weekdays{.days = 0x1f, .from = 6h, .to = 9h};
  EXPECT_TRUE(weekdays.active_at(march(6, 6h)));
  EXPECT_FALSE(weekdays.active_at(march(6, 9h)));
  EXPECT_FALSE(weekdays.active_at(march(7, 7h)));
}

TEST(Schedules, AWindowAcrossMidnightBelongsToTheDayThatItOpens) {
  const Schedule friday_night{.days = 0x10, .from = 22h, .to = 2h};
  EXPECT_TRUE(friday_night.active_at(march(7, 1h)));
  EXPECT_FALSE(friday_night.active_at(march(6, 1h)));
  EXPECT_FALSE(friday_night.active_at(march(7, 23h)));
}

TEST(Schedules, FollowLocalTimeAcrossAClockChange) {
  const TimeZone london{"Europe/London", {{WallTime{}, 0s}, {march(29, 1h), 1h}}};
  const Schedule morning{.from = 6h, .to = 9h, .zone = std::make_shared<TimeZone>(london)};
  EXPECT_FALSE(morning.active_at(march(28, 5h + 30min)));
  EXPECT_TRUE(morning.active_at(march(29, 5h + 30min)));
  EXPECT_EQ(morning.next_edge(morning.next_edge(march(28, 23h))), march(29, 5h));
}

TEST(Records, KeepEveryFieldAndLeaveMissingOnesAlone) {
  const Override stored{{.size = Size::large, .max_clusters = 3},
                        "oncall",
                        "a \"quoted\" reason",
                        march(2, 1h),
                        true};
  Fields fields = to_fields(stored);
  EXPECT_EQ(to_fields(from_fields<Override>(fields)), fields);
  fields.erase("pin.size");
  fields["from.a.later.version"] = 1;
  const auto read = from_fields<Override>(fields);
  EXPECT_FALSE(read.pin.size);
  EXPECT_EQ(read.pin.max_clusters, 3);
}

TEST(Decisions, ReadTheSameAfterTheJournal) {
  Decision decision{{},
                    "W",
                    "upsize_pays",
                    {{"job", "{nightly}"},
                     {"from", Size::medium},
                     {"from_time", 41min},
                     {"from_credits", Credits(2.733)},
                     {"to", Size::xlarge},
                     {"to_time", 11min},
                     {"to_credits", Credits(2.933)},
                     {"difference", 30min},
                     {"worth", Credits(1)}}};
  decision.facts = facts_of(fields_of(decision.facts));
  EXPECT_EQ(sentence_of(decision),
            "{nightly}: Medium 41 min 2.73 credits; X-Large 11 min 2.93 credits; 30 min sooner is "
            "worth 1.00");
}

}  // namespace
}  // namespace breakeven

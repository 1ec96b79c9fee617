#include <gmock/gmock.h>

#include "daemon/loop/clock.hpp"
#include "daemon/loop/outbox.hpp"
#include "daemon/loop/request_queue.hpp"
#include "daemon/loop/timeline.hpp"

namespace breakeven {
namespace {

constexpr WallTime timeline_start{std::chrono::days{20'000}};

std::vector<TargetStatus> runner_with(std::optional<int> busy, Health health = Health::ok) {
  return {{.name = "etl",
           .health = health,
           .detail = RunnerStatus{.ready = 2, .busy = busy, .tasks_per_instance = 20}}};
}

TEST(Timelines, KeepEachStepsPeakAndLeaveUnknownAsUnknown) {
  Timelines timelines;
  timelines.sample(timeline_start, runner_with(7));
  timelines.sample(timeline_start + 10s, runner_with(3));
  timelines.sample(timeline_start + 30s, runner_with(9, Health::stale));
  timelines.sample(timeline_start + 60s, runner_with(std::nullopt));
  const auto points = timelines.read("etl", timeline_start + 60s, 1h).points;
  ASSERT_EQ(points.size(), 2);
  EXPECT_EQ(points[0].running, 7);
  EXPECT_EQ(points[0].capacity, 40);
  EXPECT_EQ(points[1].at, timeline_start + 60s);
  EXPECT_EQ(points[1].running, std::nullopt);
}

TEST(Timelines, HoldADayAtMostAndSurviveAClockChange) {
  Timelines timelines;
  WallTime now = timeline_start;
  for (; now < timeline_start + 50h; now += 1min) timelines.sample(now, runner_with(5));
  EXPECT_EQ(timelines.read("etl", now, 24h).points.size(), 288);
  for (const Duration jump : {Duration(-30h), Duration(900h)}) {
    timelines.sample(now += jump, runner_with(1));
    const auto points = timelines.read("etl", now, 24h).points;
    ASSERT_EQ(points.size(), 1);
    EXPECT_EQ(points[0].running, 1);
  }
  timelines.sample(now, {});
  EXPECT_TRUE(timelines.read("etl", now, 24h).points.empty());
}

TEST(RequestQueue, AnOperatorPassesAFloodAndEveryCallerIsAnsweredOnce) {
  RequestQueue queue;
  int answers = 0;
  for (int count = 0; count < 500; ++count) queue.add({}, [&](const Reply&) { ++answers; });
  queue.add({.caller = {"oncall", true}}, [&](const Reply&) { ++answers; });
  std::vector<Event> events;
  queue.move_some_into(events);
  EXPECT_LT(events.size(), 50);
  const Request& first = std::get<Request>(events.front());
  EXPECT_EQ(first.caller.name, "oncall");
  queue.answer({first.id});
  queue.refuse_all("Stopping.");
  queue.answer({first.id});
  EXPECT_EQ(answers, 501);
  EXPECT_FALSE(queue.has_waiting());
}

TEST(Outbox, SendsTheNewestFirstAndNothingStale) {
  Outbox outbox;
  const Clock::Real::time_point start;
  for (CommandId id = 1; id <= Outbox::most_at_once + 5; ++id) outbox.add({id}, start);
  for (int sent = 0; sent < Outbox::most_at_once; ++sent) ASSERT_TRUE(outbox.next());
  outbox.add({1'000}, start + 1s);
  EXPECT_FALSE(outbox.next());
  outbox.finished();
  EXPECT_EQ(outbox.next()->id, 1'000);
  EXPECT_TRUE(outbox.expire(start + 1s).empty());
  const auto expired = outbox.expire(start + 3s);
  ASSERT_EQ(expired.size(), 5);
  EXPECT_EQ(std::get<Failure>(expired[0].answer).fault, Fault::withheld);
  outbox.finished();
  EXPECT_FALSE(outbox.next());
}

TEST(FastClock, RunsBothTimesAtItsSpeed) {
  const Clock clock(timeline_start, 150);
  const Now now = clock.now();
  EXPECT_EQ(now.wall - timeline_start, now.steady.time_since_epoch());
  EXPECT_EQ(clock.real_time_of(now.steady + 150s) - clock.real_time_of(now.steady), 1s);
}

}  // namespace
}  // namespace breakeven

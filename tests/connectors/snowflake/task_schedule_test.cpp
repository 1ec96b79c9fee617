#include "connectors/snowflake/task_schedule.hpp"

#include <gtest/gtest.h>

#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

std::string run_after(const std::string& now, const std::string& schedule) {
  const auto due =
      next_task_run(schedule, read_iso_time("2026-03-01T00:07:00Z"), *read_iso_time(now + ":00Z"));
  return due ? format_time(*due).substr(0, 16) : "none";
}

}  // namespace

TEST(TaskSchedules, AnIntervalCountsFromTheResume) {
  EXPECT_EQ(run_after("2026-03-02T12:00", "30 MINUTE"), "2026-03-02T12:07");
  EXPECT_EQ(run_after("2026-03-02T12:07", "30 minutes"), "2026-03-02T12:37");
  EXPECT_EQ(run_after("2026-03-02T12:00", "5 HOURS"), "2026-03-02T16:07");
  EXPECT_EQ(next_task_run("30 MINUTE", std::nullopt, WallTime(1h)), std::nullopt);
}

TEST(TaskSchedules, CronFields) {
  const std::string monday = "2026-03-02T12:00";
  EXPECT_EQ(run_after(monday, "USING CRON * * * * * UTC"), "2026-03-02T12:01");
  EXPECT_EQ(run_after(monday, "using cron */25 9-17 * * mon-fri UTC"), "2026-03-02T12:25");
  EXPECT_EQ(run_after(monday, "USING CRON 0 2 * * SUN Asia/Kolkata"), "2026-03-07T20:30");
  EXPECT_EQ(run_after(monday, "USING CRON 0 0 1 4/3 * UTC"), "2026-04-01T00:00");
  EXPECT_EQ(run_after(monday, "USING CRON 0 0 L JUL * UTC"), "2026-07-31T00:00");
  EXPECT_EQ(run_after(monday, "USING CRON 0 0 * * 5L UTC"), "2026-03-27T00:00");
  // With both a date and a weekday, either will do.
  EXPECT_EQ(run_after(monday, "USING CRON 0 0 10-20 * TUE,THU UTC"), "2026-03-03T00:00");
}

TEST(TaskSchedules, AClockChangeSkipsOrRepeatsARun) {
  const std::string zone = " * * * America/Los_Angeles";
  EXPECT_EQ(run_after("2026-03-08T00:00", "USING CRON 0 2" + zone), "2026-03-09T09:00");
  EXPECT_EQ(run_after("2026-11-01T00:00", "USING CRON 0 1" + zone), "2026-11-01T08:00");
  EXPECT_EQ(run_after("2026-11-01T08:30", "USING CRON 0 1" + zone), "2026-11-01T09:00");
  EXPECT_EQ(run_after("2026-11-01T08:10", "USING CRON 0,30 1" + zone), "2026-11-01T08:30");
}

TEST(TaskSchedules, WhatCannotBeReadPredictsNothing) {
  for (const char* schedule :
       {"", "0 MINUTE", "soon enough", "USING CRON 60 * * * * UTC", "USING CRON */0 * * * * UTC",
        "USING CRON 0 0 30 2 * UTC", "USING CRON 0 0 * * * Nowhere/Land", "USING CRON 0 0 * * *"}) {
    EXPECT_EQ(run_after("2026-03-02T12:00", schedule), "none") << schedule;
  }
}

}  // namespace breakeven::connectors

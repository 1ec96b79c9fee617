#include <rapidcheck.h>

#include "connectors/snowflake/sql.hpp"
#include "core/job_name.hpp"
#include "tests/connectors/snowflake/results.hpp"

namespace breakeven::test {

class SnowflakeRows : public Scripted {
 protected:
  WarehouseReading shown(Cells changes) {
    server.on("SHOW WAREHOUSES", rows_reply({warehouse_row(std::move(changes))}));
    return answer<std::vector<WarehouseReading>>(PollWarehouses{}).at(0);
  }
};

TEST_F(SnowflakeRows, StandardEditionHasNoClusterColumns) {
  const WarehouseReading reading = shown({});
  EXPECT_EQ(reading.size, parse_size("xxlarge"));
  EXPECT_EQ(reading.state, WarehouseState::started);
  EXPECT_EQ(reading.running, 3);
  EXPECT_EQ(reading.created_on, WallTime(1'782'900'000'250ms));
  EXPECT_EQ(reading.resumed_on, WallTime(1'782'900'060s));
  EXPECT_EQ(reading.auto_suspend, 10min);
  EXPECT_FALSE(reading.clusters || reading.scaling_policy || reading.started_clusters);
  EXPECT_EQ(shown({{"min_cluster_count", "2"}, {"max_cluster_count", "5"}}).clusters,
            (CountRange{2, 5}));
}

TEST_F(SnowflakeRows, OddCellsMeanWhatSnowflakeMeans) {
  EXPECT_EQ(shown({{"auto_suspend", nullptr}}).auto_suspend, 0s);
  EXPECT_EQ(shown({{"auto_suspend", "0"}}).auto_suspend, 0s);
  EXPECT_EQ(shown({}).resource_monitor, "");
  EXPECT_EQ(shown({{"resource_monitor", "NIGHT"}}).resource_monitor, "NIGHT");
  EXPECT_FALSE(shown({{"quiescing", ""}}).quiescing);
  EXPECT_TRUE(shown({{"quiescing", " 100"}}).quiescing);
  EXPECT_FALSE(shown({{"auto_resume", "false"}}).auto_resume);
  EXPECT_EQ(shown({}).query_acceleration, std::nullopt);
  EXPECT_EQ(shown({{"enable_query_acceleration", "true"}}).query_acceleration, true);
  EXPECT_EQ(shown({{"enable_query_acceleration", "false"}}).query_acceleration, false);
  EXPECT_FALSE(shown({{"resumed_on", "0.000"}}).resumed_on);
  EXPECT_EQ(shown({{"state", "SUSPENDED"}}).running, 0);
  EXPECT_EQ(shown({{"state", "NAPPING"}}).state, WarehouseState::unknown);
}

TEST_F(SnowflakeRows, AnUnreadableCountIsUnknownAndNotZero) {
  for (const boost::json::value& cell :
       boost::json::array{nullptr, "", "NaN", "inf", "-1", "1e30", "3 or so"}) {
    EXPECT_EQ(shown({{"running", cell}}).running, std::nullopt) << cell.is_null();
  }
}

TEST_F(SnowflakeRows, TheKindOfWarehouseSetsItsRateOrLeavesItAlone) {
  EXPECT_EQ(shown({{"generation", "2"}, {"resource_constraint", nullptr}}).hardware,
            Hardware::gen2);
  EXPECT_EQ(shown({{"resource_constraint", "STANDARD_GEN_2"}}).hardware, Hardware::gen2);
  EXPECT_EQ(shown({{"type", "SNOWPARK-OPTIMIZED"}}).hardware, Hardware::memory_16x);
  EXPECT_EQ(
      shown({{"type", "SNOWPARK-OPTIMIZED"}, {"resource_constraint", "MEMORY_1X_x86"}}).hardware,
      Hardware::memory_1x_x86);
  EXPECT_EQ(shown({{"type", "ADAPTIVE"}, {"size", nullptr}}).unsupported_type, "ADAPTIVE");
  EXPECT_EQ(shown({{"is_interactive", "Y"}}).unsupported_type, "INTERACTIVE");
  EXPECT_EQ(shown({{"generation", "3"}}).unsupported_type, "STANDARD_GEN_3");
}

TEST_F(SnowflakeRows, AMonitorSuspendsAtTheLowerOfItsTriggers) {
  server.on("MONITORS", rows_reply({{{"name", "M"},
                                     {"credit_quota", "40.00"},
                                     {"used_credits", nullptr},
                                     {"level", "ACCOUNT"},
                                     {"suspend_at", "110%"},
                                     {"suspend_immediately_at", "95%"}}}));
  const MonitorReading monitor = answer<std::vector<MonitorReading>>(ReadMonitors{}).at(0);
  EXPECT_EQ(monitor.quota, Credits(40));
  EXPECT_EQ(monitor.used, std::nullopt);
  EXPECT_EQ(monitor.suspend_percent, 95);
  EXPECT_TRUE(monitor.account_level);
}

TEST_F(SnowflakeRows, OnlyStartedTasksWithAWarehouseAndAScheduleAreDue) {
  const auto task = [](const char* state, boost::json::value warehouse,
                       boost::json::value schedule) {
    return Cells{{"database_name", "D"},
                 {"schema_name", "S"},
                 {"name", "T"},
                 {"state", state},
                 {"warehouse", std::move(warehouse)},
                 {"schedule", std::move(schedule)}};
  };
  const char* nightly = "USING CRON 0 2 * * * UTC";
  server.on("TASKS",
            rows_reply({task("started", "ETL", nightly), task("suspended", "ETL", nightly),
                        task("started", nullptr, nightly), task("started", "ETL", nullptr)}));
  const auto runs = answer<std::vector<TaskRun>>(ReadTasks{});
  ASSERT_THAT(runs, SizeIs(1));
  EXPECT_EQ(runs[0].task, "D.S.T");
  EXPECT_EQ(runs[0].due, now.wall + 14h);
}

TEST_F(SnowflakeRows, MissingParametersAreNotTakenForDefaults) {
  server.on("PARAMETERS", rows_reply({{{"key", "MAX_CONCURRENCY_LEVEL"}, {"value", "4"}}}));
  EXPECT_EQ(failure(ReadParameters{"ETL"}).fault, Fault::malformed);
}

TEST(SnowflakeSql, AChangeIsOneStatementOfAbsoluteValues) {
  EXPECT_EQ(describe(AlterWarehouse{"TRANSFORM_WH", {.size = Size::xlarge}}),
            R"(ALTER WAREHOUSE "TRANSFORM_WH" SET WAREHOUSE_SIZE = 'X-LARGE')");
  EXPECT_EQ(
      describe(AlterWarehouse{"BI", {.clusters = CountRange{2, 4}, .auto_suspend = 1ms}}),
      R"(ALTER WAREHOUSE "BI" SET MIN_CLUSTER_COUNT = 2 MAX_CLUSTER_COUNT = 4 AUTO_SUSPEND = 1)");
}

TEST(SnowflakeSql, NamesStayNames) {
  EXPECT_EQ(describe(SuspendWarehouse{R"(my "wh"; x)"}),
            R"(ALTER WAREHOUSE "my ""wh""; x" SUSPEND)");
  EXPECT_TRUE(rc::check([] {
    const auto name = *rc::gen::container<std::string>(rc::gen::element('"', '\'', '\\', 'a', ' '));
    RC_ASSERT(connectors::stored_name(quote_name(name)) == name);
  }));
}

TEST(JobNames, ADbtNodeComesBeforeATagAndATagBeforeAHash) {
  const char* dbt = R"(select 1 /* {"app": "dbt", "node_id": "model.shop.orders"} */)";
  EXPECT_EQ(job_name(dbt, "nightly", "abc"), "model.shop.orders");
  EXPECT_EQ(job_name("select 1", " nightly ", "abc"), "nightly");
  EXPECT_EQ(job_name("select 1", R"({"run": "17", "dag_id":"load"})", "abc"), "load");
  EXPECT_EQ(job_name(R"(insert '{"node_id": "private"}')", R"({"run": "17"})", "abc"), "hash:abc");
  EXPECT_EQ(job_name("select 1", "", ""), "");
  EXPECT_EQ(job_name("", std::string(254, 'a') + "\xC3\xA9", ""), std::string(254, 'a'));
}

}  // namespace breakeven::test

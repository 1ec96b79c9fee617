#include "connectors/snowflake/history.hpp"

#include "tests/connectors/snowflake/results.hpp"

namespace breakeven::test {

class SnowflakeHistory : public Scripted {
 protected:
  // Its id is its end, in seconds since the epoch.
  static Cells ended_at(int end, Cells changes = {}) {
    changes.merge(Cells{{"ORIGIN", "view"},
                        {"QUERY_ID", std::to_string(end).c_str()},
                        {"WAREHOUSE_NAME", "ETL"},
                        {"EXECUTION_STATUS", "SUCCESS"},
                        {"START_TIME", "100.000"},
                        {"END_TIME", std::to_string(end).c_str()},
                        {"QUEUED_OVERLOAD_TIME", "500"},
                        {"QUEUED_PROVISIONING_TIME", "250"},
                        {"EXECUTION_TIME", "100000"},
                        {"WAREHOUSE_SIZE", "Medium"},
                        {"QUERY_TAG", ""},
                        {"QUERY_TEXT", nullptr},
                        {"QUERY_PARAMETERIZED_HASH", "foobar"},
                        {"BYTES_SCANNED", "0"},
                        {"PERCENTAGE_SCANNED_FROM_CACHE", "0"},
                        {"BYTES_SPILLED_TO_LOCAL_STORAGE", "0"}});
    return changes;
  }
  static Cells live(int end, Cells changes = {}) {
    changes["ORIGIN"] = "function";
    return ended_at(end, std::move(changes));
  }

  History history_of(const std::vector<Cells>& rows, int limit = 99'999) {
    server.on("QUERY_HISTORY", rows_reply(rows));
    return answer<History>(ReadHistory{{{"ETL", since}, {"BI", since}}, "BUSY", limit});
  }
  static std::vector<std::int64_t> ends_in(const History& history) {
    std::vector<std::int64_t> ends;
    for (const HistoryRow& row : history.rows.at("ETL"))
      ends.push_back(row.end.time_since_epoch() / 1s);
    return ends;
  }

  const WallTime since{150s};
};

TEST_F(SnowflakeHistory, ARowGivesItsJobItsWaitsAndItsCacheUse) {
  const History history =
      history_of({ended_at(300, {{"QUERY_TEXT", R"("node_id": "model.shop.orders")"},
                                 {"QUERY_PARAMETERIZED_HASH", nullptr},
                                 {"BYTES_SCANNED", "7"},
                                 {"PERCENTAGE_SCANNED_FROM_CACHE", "0.25"},
                                 {"BYTES_SPILLED_TO_LOCAL_STORAGE", "9"}}),
                  ended_at(200),
                  live(400, {{"BYTES_SCANNED", "7"}, {"PERCENTAGE_SCANNED_FROM_CACHE", nullptr}})});
  const std::vector<HistoryRow>& rows = history.rows.at("ETL");
  ASSERT_THAT(rows, SizeIs(3));
  EXPECT_EQ(rows[0].job, "hash:foobar");
  EXPECT_EQ(rows[0].statement, 0x85944171f73967e8);  // FNV-1a's published value for "foobar".
  EXPECT_EQ(rows[0].execution, 100s);
  EXPECT_EQ(rows[0].queued, 750ms);
  EXPECT_FALSE(rows[0].spilled || rows[0].from_cache || rows[2].from_cache);
  EXPECT_EQ(rows[1].job, "model.shop.orders");
  EXPECT_EQ(rows[1].statement, 0U);
  EXPECT_EQ(rows[1].from_cache, Real(0.25));
  EXPECT_TRUE(rows[1].spilled);
  EXPECT_THAT(history.rows.at("BI"), SizeIs(0));
  EXPECT_EQ(body_of(server.seen("RESULT_LIMIT => 10000").at(0)).at("warehouse"), "BUSY");
}

TEST_F(SnowflakeHistory, OnlyOthersFinishedWorkComesAndEachRowOnce) {
  const History history = history_of(
      {ended_at(200), live(200), live(150), live(0), live(201, {{"QUERY_TAG", "breakeven"}}),
       live(202, {{"WAREHOUSE_SIZE", nullptr}}), live(203, {{"WAREHOUSE_NAME", "OTHER"}}),
       live(204, {{"EXECUTION_STATUS", "FAILED_WITH_ERROR"}}),
       live(205, {{"EXECUTION_STATUS", "success"}})});
  EXPECT_THAT(ends_in(history), testing::ElementsAre(200, 205));
  EXPECT_THAT(history.truncated, SizeIs(0));
}

TEST_F(SnowflakeHistory, ALimitIsNoticedThoughMostOfItsRowsWereOfNoUse) {
  const Cells no_compute{{"WAREHOUSE_SIZE", nullptr}};
  const History history =
      history_of({ended_at(200), live(500, no_compute), live(600), live(700, no_compute)}, 3);
  EXPECT_THAT(ends_in(history), testing::ElementsAre(600));
  EXPECT_THAT(history.truncated, testing::ElementsAre("ETL"));
}

TEST_F(SnowflakeHistory, TheLimitHoldsForBothSourcesTogether) {
  const History history = history_of({ended_at(200), ended_at(300), live(400), live(500)}, 3);
  EXPECT_THAT(ends_in(history), testing::ElementsAre(300, 400, 500));
  EXPECT_THAT(history.truncated, testing::ElementsAre("ETL"));
}

TEST_F(SnowflakeHistory, SnowflakeIsToldToStopAtTheTimeout) {
  server.on("QUERY_HISTORY", rows_reply({ended_at(200)}));
  answer<History>(ReadHistory{.wanted = {{"ETL", since}}, .run_on = "BUSY", .timeout = 23s});
  EXPECT_EQ(body_of(server.seen("QUERY_HISTORY").at(0)).at("timeout"), 23);
}

TEST_F(SnowflakeHistory, WithNoSourceTheGrantIsNamed) {
  server.on("POST", sql_error("391920"));
  EXPECT_THAT(failure(ReadHistory{{{"ETL", since}}, "BUSY"}).message,
              HasSubstr(R"(GRANT USAGE ON WAREHOUSE "BUSY")"));
}

TEST_F(SnowflakeHistory, NamesStayTextAndARecentRangeSkipsTheView) {
  const auto sql = [&](Duration age) {
    const ReadHistory read{{{R"(it's a\b)", now.wall - age}}};
    return connectors::HistoryQuery(read, connectors::HistorySources::both, now.wall).sql();
  };
  EXPECT_THAT(sql(1h), HasSubstr(R"(warehouse_name = 'it''s a\\b' AND)"));
  EXPECT_THAT(sql(1h), HasSubstr(R"(=> '"it''s a\\b"',)"));
  EXPECT_THAT(sql(45min), Not(HasSubstr("ACCOUNT_USAGE")));
}

}  // namespace breakeven::test

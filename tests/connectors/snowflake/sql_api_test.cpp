#include <zlib.h>

#include <boost/asio/io_context.hpp>

#include "connectors/snowflake/query.hpp"
#include "tests/connectors/snowflake/results.hpp"

namespace breakeven::test {

class SqlApiCalls : public Scripted {
 protected:
  using Readings = std::vector<WarehouseReading>;

  ServerResponse gzipped(const boost::json::value& body) {
    const std::string text = json_reply(body).body;
    gzFile file = gzopen(folder.file("gz").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return {200, {{"Content-Encoding", "gzip"}}, read_file(folder.file("gz"))};
  }

  const AlterWarehouse resize{"ETL", {.size = Size::xlarge}};
  const ServerResponse accepted = json_reply({{"code", "333334"}, {"statementHandle", "h1"}}, 202);
};

TEST_F(SqlApiCalls, APollNamesNoWarehouseSoThatItWakesNone) {
  server.on("POST", rows_reply({warehouse_row()}));
  EXPECT_THAT(answer<Readings>(PollWarehouses{}), SizeIs(1));
  const ServerRequest request = server.seen().at(0);
  const boost::json::object body = body_of(request).as_object();
  EXPECT_EQ(body.at("statement"), "SHOW WAREHOUSES");
  EXPECT_EQ(body.at("role"), "SCALER");
  EXPECT_FALSE(body.contains("warehouse"));
  EXPECT_GT(body.at("timeout").as_int64(), 0);
  EXPECT_EQ(request.header("authorization"), "Bearer snowflake-secret");
  EXPECT_EQ(request.header("x-snowflake-authorization-token-type"), "PROGRAMMATIC_ACCESS_TOKEN");
}

TEST_F(SqlApiCalls, ARetryKeepsItsRequestIdAndSaysSo) {
  server.on("POST", {hang_up, text_reply("<html>", 503), executed()});
  answer<Done>(resize);
  answer<Done>(resize);
  const auto seen = server.seen();
  ASSERT_THAT(seen, SizeIs(4));
  EXPECT_THAT(seen[0].target, testing::MatchesRegex(".*requestId=[0-9a-f-]{36}"));
  EXPECT_EQ(seen[1].target, seen[0].target + "&retry=true");
  EXPECT_EQ(seen[2].target, seen[1].target);
  EXPECT_THAT(seen[3].target, Not(HasSubstr(seen[0].target)));
}

TEST_F(SqlApiCalls, ADropWhilePollingAsksForTheSameHandleAgain) {
  server.on("POST", accepted);
  server.on("GET /api/v2/statements/h1",
            {accepted, hang_up, hang_up, text_reply("", 429), accepted, executed()});
  answer<Done>(resize);
  EXPECT_THAT(server.seen("POST"), SizeIs(1));
  EXPECT_THAT(server.seen("GET"), SizeIs(6));
}

TEST_F(SqlApiCalls, AStatementThatTimedOutIsNotWaitedFor) {
  server.on("POST", accepted);
  server.on("GET", sql_error("000630", 408));
  EXPECT_EQ(failure(resize).fault, Fault::unknown_outcome);
  EXPECT_THAT(server.seen(), SizeIs(2));
}

TEST_F(SqlApiCalls, LaterPartitionsAreFetchedAndAllMustArrive) {
  boost::json::object first = result_set({warehouse_row()});
  first["resultSetMetaData"].as_object()["numRows"] = 3;
  first["resultSetMetaData"].as_object()["partitionInfo"] = {1, 1, 1};
  server.on("POST", json_reply(first));
  server.on("h1?partition=", gzipped(boost::json::object{{"data", first["data"]}}));
  EXPECT_THAT(answer<Readings>(PollWarehouses{}), SizeIs(3));

  int rows = 0;
  EXPECT_TRUE(connectors::query_snowflake(*accounts.snowflake, {"SELECT 1", "ETL"}, 1min,
                                          [&](const connectors::Row&) { ++rows; }));
  EXPECT_EQ(rows, 3);

  server.on("h1?partition=2", text_reply(R"({"data":[]})"));
  EXPECT_EQ(failure(PollWarehouses{}).fault, Fault::malformed);
}

TEST_F(SqlApiCalls, AnUnreadableReplyIsNoReading) {
  boost::json::object incomplete = result_set({warehouse_row()});
  incomplete["code"] = "391908";
  boost::json::object ragged = result_set({warehouse_row()});
  ragged["data"].as_array()[0].as_array().pop_back();
  for (const ServerResponse& reply :
       {text_reply(""), text_reply("<html>"), text_reply("{}"), text_reply("null"),
        text_reply(R"({"data":[["E)"), text_reply(std::string(100'000, '[')), text_reply("{}", 202),
        json_reply(incomplete), json_reply(ragged), executed(),
        rows_reply({warehouse_row({{"created_on", "NaN"}})})}) {
    server.on("POST", reply);
    EXPECT_EQ(failure(PollWarehouses{}).fault, Fault::malformed) << reply.body.substr(0, 80);
  }
}

TEST_F(SqlApiCalls, AWriteWithAnUnreadableReplyMayHaveLanded) {
  server.on("POST", text_reply(""));
  EXPECT_EQ(failure(resize).fault, Fault::unknown_outcome);
}

TEST_F(SqlApiCalls, ErrorsAreKnownByTheirCodeAndNotRetried) {
  const std::vector<std::pair<ServerResponse, Fault>> cases{
      {sql_error("090064"), Fault::already_suspended},
      {sql_error("090073"), Fault::blocked_by_monitor},
      {sql_error("002003"), Fault::not_found},
      {sql_error("003001"), Fault::denied},
      {sql_error("001008"), Fault::rejected},
      {sql_error("390186", 400), Fault::denied},
      {sql_error("390422", 401), Fault::denied},
      {text_reply("<html>", 404), Fault::rejected},
      {slow_down, Fault::throttled}};
  for (const auto& [reply, fault] : cases) {
    server.on("POST", reply);
    EXPECT_EQ(failure(SuspendWarehouse{"ETL"}).fault, fault) << reply.body;
  }
  EXPECT_THAT(server.seen(), SizeIs(cases.size()));
  EXPECT_EQ(failure(PollWarehouses{}).retry_after, 10min);
}

TEST_F(SqlApiCalls, AMissingPrivilegeNamesItsGrant) {
  server.on("POST", sql_error("003001"));
  EXPECT_THAT(failure(resize).message,
              HasSubstr(R"(GRANT MODIFY ON WAREHOUSE "ETL" TO ROLE "SCALER";)"));
  EXPECT_THAT(failure(SuspendWarehouse{"ETL"}).message, HasSubstr("GRANT OPERATE ON"));
}

TEST_F(SqlApiCalls, ARefusedTokenIsReadAgainOnceAndNeverShown) {
  accounts.snowflake->token = {folder.write("token", "\xEF\xBB\xBFold-secret\r\n")};
  server.on("POST", executed());
  answer<Done>(resize);
  folder.write("token", "new-secret\n");
  server.on("POST", {sql_error("394400", 401), executed()});
  answer<Done>(resize);
  EXPECT_EQ(server.seen().at(1).header("authorization"), "Bearer old-secret");
  EXPECT_EQ(server.seen().at(2).header("authorization"), "Bearer new-secret");

  server.on("POST", json_reply({{"code", "394400"}, {"message", "bad new-secret"}}, 401));
  const Failure refused = failure(resize);
  EXPECT_EQ(refused.fault, Fault::unauthorized);
  EXPECT_THAT(refused.message, Not(HasSubstr("secret")));
  EXPECT_THAT(server.seen(), SizeIs(5));
}

TEST_F(SqlApiCalls, ADeposedLeaderReadsButStartsNoWrite) {
  may_send = [] { return false; };
  server.on("POST", rows_reply({warehouse_row()}));
  EXPECT_EQ(failure(resize).fault, Fault::withheld);
  EXPECT_THAT(server.seen(), IsEmpty());
  EXPECT_THAT(answer<Readings>(PollWarehouses{}), SizeIs(1));
}

TEST_F(SqlApiCalls, ALeaderDeposedBetweenAttemptsSendsNoRetry) {
  may_send = [&] { return server.seen().empty(); };
  server.on("POST", text_reply("", 503));
  EXPECT_EQ(failure(resize).fault, Fault::unknown_outcome);
  EXPECT_THAT(server.seen(), SizeIs(1));
}

TEST_F(SqlApiCalls, ControlResumesAfterAnOutageAndAReloadChangesTheAccount) {
  const Accounts working = accounts;
  accounts.snowflake->url = "http://127.0.0.1:" + std::to_string(free_port());
  EXPECT_EQ(failure(resize).fault, Fault::unreachable);
  server.on("POST", executed());
  backend().reconfigure(working);
  answer<Done>(resize);
  backend().reconfigure({});
  EXPECT_THAT(failure(resize).message, HasSubstr("[snowflake]"));
}

TEST_F(SqlApiCalls, ASlowCommandDelaysNoOtherAndEndsWithTheBackend) {
  server.on("POST", executed());
  server.on("SHOW", silence);
  backend().execute({7, "", PollWarehouses{}}, [](const Result&) { ADD_FAILURE(); });
  run_until([&] { return !server.seen("SHOW").empty(); });
  answer<Done>(resize);
  restart();
  io().restart();
  io().run();
  EXPECT_THAT(server.seen("SHOW"), SizeIs(1));
}

TEST_F(SqlApiCalls, AStatementMayRunForAMinute) {
  server.on("POST", executed());
  server.on("SHOW", rows_reply({warehouse_row()}));
  answer<Done>(resize);
  answer<Done>(SuspendWarehouse{"ETL"});
  answer<Done>(ResumeWarehouse{"ETL"});
  answer<Readings>(PollWarehouses{});
  for (const ServerRequest& request : server.seen()) {
    EXPECT_GT(body_of(request).at("timeout").as_int64(), 60) << request.body;
  }
  EXPECT_THAT(server.seen("async=true"), SizeIs(3));
}

TEST_F(SqlApiCalls, AWriteIsNotStartedLongAfterItWasDecided) {
  server.on("POST", {ServerResponse{429, {{"Retry-After", "30"}}}, executed()});
  EXPECT_EQ(failure(SuspendWarehouse{"ETL"}).retry_after, 30s);
  EXPECT_THAT(server.seen(), SizeIs(1));
}

TEST_F(SqlApiCalls, ALeaderDeposedWhileAWriteRunsCancelsIt) {
  may_send = [&] { return server.seen("GET").size() < 2; };
  server.on("/statements", accepted);
  EXPECT_EQ(failure(resize).fault, Fault::unknown_outcome);
  EXPECT_THAT(server.seen("POST /api/v2/statements/h1/cancel"), SizeIs(1));
}

TEST_F(SqlApiCalls, TheBackendsEndCancelsAWriteEvenFromBeforeAReload) {
  server.on("POST", accepted);
  server.on("GET", silence);
  backend().execute({7, "", resize}, [](const Result&) { ADD_FAILURE(); });
  run_until([&] { return !server.seen("GET").empty(); });
  backend().reconfigure({});
  restart();
  EXPECT_THAT(server.seen("POST /api/v2/statements/h1/cancel"), SizeIs(1));
}

TEST_F(SqlApiCalls, OnlyTheStatementsOwnVerdictSettlesAWriteThatWasTaken) {
  server.on("POST", accepted);
  const std::vector<std::pair<ServerResponse, Fault>> cases{
      {sql_error("003001"), Fault::denied},
      {sql_error("090064"), Fault::already_suspended},
      {sql_error("000604"), Fault::unknown_outcome},
      {sql_error("000709", 400), Fault::unknown_outcome},
      {text_reply("", 403), Fault::unknown_outcome}};
  for (const auto& [reply, fault] : cases) {
    server.on("GET", reply);
    EXPECT_EQ(failure(SuspendWarehouse{"ETL"}).fault, fault) << reply.body;
  }
  EXPECT_THAT(server.seen("/cancel"), SizeIs(2));
}

TEST_F(SqlApiCalls, ARoleWithNoUpperCaseFormIsTakenAsWritten) {
  server.on("POST", sql_error("390189", 400));
  EXPECT_THAT(failure(resize).message, HasSubstr("check `role`"));
  server.on(R"("role":"scaler")", executed());
  answer<Done>(resize);
  answer<Done>(resize);
  EXPECT_THAT(server.seen(R"("role":"SCALER")"), SizeIs(2));
}

}  // namespace breakeven::test

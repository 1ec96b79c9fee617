#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "connectors/http/client.hpp"
#include "connectors/mock/cloud.hpp"
#include "connectors/mock/keys.hpp"

// The mock is only worth testing against if it refuses what the real services refuse.

namespace breakeven::mock {
namespace {

using testing::HasSubstr;

class MockWire : public testing::Test {
 protected:
  MockWire() { cloud.world()->add_warehouse({.name = "W", .started = true}); }

  http::ClientReply send(const std::string& method, const std::string& path,
                         const std::string& body = "", const std::string& token = "mock-token") {
    return *http::fetch({.method = method,
                         .url = cloud.url() + path,
                         .headers = {{"Content-Type", "application/json"},
                                     {"X-Snowflake-Authorization-Token-Type", "OAUTH"}},
                         .body = body,
                         .bearer = Secret(token)});
  }
  http::ClientReply sql(const std::string& statement, const std::string& query = "") {
    return send("POST", "/api/v2/statements" + query,
                boost::json::serialize(boost::json::object{{"statement", statement}}));
  }
  static std::string field(const http::ClientReply& reply, const char* name) {
    return std::string(boost::json::parse(reply.body).at(name).as_string());
  }

  Cloud cloud{{.speed = 0}};
};

TEST_F(MockWire, BadStatementsGetSnowflakesCodesAndChangeNothing) {
  for (const auto& [statement, code] : std::vector<std::pair<std::string, std::string>>{
           {"ALTER WAREHOUSE W SET WAREHOUSE_SIZE = X-LARGE", "001008"},
           {"ALTER WAREHOUSE W SET WAREHOUSE_SIZE = 'XL'", "001008"},
           {"ALTER WAREHOUSE W SET WAREHOUSE_SIZE = LARGE MIN_CLUSTER_COUNT = 2", "001008"},
           {"ALTER WAREHOUSE W SET", "001003"},
           {"ALTER WAREHOUSE \"W SUSPEND", "001003"},
           {"ALTER WAREHOUSE \"w\" SUSPEND", "002003"},
           {"ALTER WAREHOUSE W RESUME", "090063"},
           {"ALTER WAREHOUSE W SUSPEND; SHOW WAREHOUSES", "000008"},
           {"SELECT * FROM SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY", "391920"},
           {"DROP WAREHOUSE W", "001003"}}) {
    const auto reply = sql(statement);
    EXPECT_EQ(reply.status, 422) << statement;
    EXPECT_EQ(field(reply, "code"), code) << statement;
  }
  EXPECT_EQ(cloud.world()->warehouse("W").size(), Size::xsmall);
  EXPECT_EQ(cloud.world()->warehouse("W").state(), WarehouseState::started);
}

TEST_F(MockWire, OnlyARetryIsSparedASecondRun) {
  const std::string suspend = "alter warehouse w suspend; -- now";
  EXPECT_EQ(sql(suspend, "?requestId=1").status, 200);
  EXPECT_EQ(sql(suspend, "?requestId=1&retry=true").status, 200);
  EXPECT_EQ(field(sql(suspend, "?requestId=1"), "code"), "090064");
  EXPECT_EQ(cloud.writes().size(), 2U);
}

TEST_F(MockWire, AnAsyncStatementsErrorArrivesAtItsHandle) {
  const auto accepted = sql("SHOW NOTHING", "?async=true");
  EXPECT_EQ(accepted.status, 202);
  EXPECT_EQ(send("GET", field(accepted, "statementStatusUrl")).status, 422);
  EXPECT_EQ(field(send("GET", "/api/v2/statements/other"), "code"), "000709");
  EXPECT_EQ(send("GET", field(accepted, "statementStatusUrl"), "", "wrong").status, 401);
}

TEST_F(MockWire, TakesLoadAndFaultsOverHttp) {
  EXPECT_EQ(send("POST", "/mock/load", R"({"target":"W","count":11,"runtime":"5m"})").status, 204);
  EXPECT_THAT(send("GET", "/mock/state").body, HasSubstr(R"("running":8,"queued":3)"));
  EXPECT_EQ(send("POST", "/mock/load", R"({"target":"X","runtime":"5m"})").status, 404);
  EXPECT_EQ(send("POST", "/mock/load", R"({"target":"W","runtime":5})").status, 400);

  EXPECT_EQ(send("POST", "/mock/faults", R"({"kind":"gremlins"})").status, 400);
  send("POST", "/mock/faults", R"({"kind":"throttled","matching":"ALTER","times":1})");
  EXPECT_EQ(sql("SHOW WAREHOUSES").status, 200);
  EXPECT_EQ(sql("ALTER WAREHOUSE W SUSPEND").status, 429);
  EXPECT_EQ(sql("ALTER WAREHOUSE W SUSPEND").status, 200);
  EXPECT_THAT(send("GET", "/mock/writes").body, HasSubstr("ALTER WAREHOUSE W SUSPEND"));
}

TEST_F(MockWire, MatillionAllowsSixtyRequestsAMinute) {
  const auto list = [&] { return send("GET", "/dpc/v1/projects", "", "mock-access-token"); };
  for (int i = 0; i < 60; ++i) ASSERT_EQ(list().status, 200);
  cloud.skip(20s);
  EXPECT_EQ(list().retry_after, 40s);
  cloud.skip(40s);
  EXPECT_EQ(list().status, 200);
}

// The signature was worked out apart from this code, by AWS's published steps.
TEST(MockSignatures, ChecksSigV4) {
  http::ServerRequest request{
      .method = "POST",
      .target = "/",
      .headers = {{"host", "example.amazonaws.com"},
                  {"x-amz-date", "20260302T000000Z"},
                  {"authorization",
                   "AWS4-HMAC-SHA256 Credential=MOCKKEYID/20260302/eu-west-1/ecs/aws4_request, "
                   "SignedHeaders=host;x-amz-date, Signature="
                   "ff18b4910a29ff26fd84d34557aa4b5903bda954d5c268f538482b1c04fc9640"}},
      .body = "{}"};
  const WallTime now = sim::default_start;
  EXPECT_FALSE(sigv4_problem(request, "ecs", {}, now));
  EXPECT_TRUE(sigv4_problem(request, "sqs", {}, now));
  EXPECT_TRUE(sigv4_problem(request, "ecs", {}, now + 6min));
  EXPECT_TRUE(sigv4_problem(request, "ecs", {.aws_secret = "other"}, now));
  request.body = "{ }";
  EXPECT_TRUE(sigv4_problem(request, "ecs", {}, now));
}

}  // namespace
}  // namespace breakeven::mock

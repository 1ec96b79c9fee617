#include <sys/resource.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <list>
#include <thread>

#include "core/text.hpp"
#include "daemon/api/routes.hpp"
#include "tests/rig/socket.hpp"
#include "tests/system/account.hpp"

namespace breakeven::test {
namespace {

namespace json = boost::json;

// What is wrong with a reply, by the part of JSON Schema that the document uses. A member that the
// schema does not name is wrong too.
std::string schema_faults(const json::value& document, const json::object& schema,
                          const json::value& value) {
  if (const auto* link = schema.if_contains("$ref")) {
    return schema_faults(document, document.at_pointer(link->as_string().subview(1)).as_object(),
                         value);
  }
  if (const auto* choices = schema.if_contains("anyOf")) {
    return value.is_null() ? "" : schema_faults(document, choices->at(0).as_object(), value);
  }
  constexpr std::array kinds{"null",   "boolean", "integer", "integer",
                             "number", "string",  "array",   "object"};
  const std::string kind = kinds.at(static_cast<std::size_t>(value.kind()));
  const std::string types = json::serialize(schema.at("type"));
  const bool typed = types.find(kind) != std::string::npos ||
                     (kind == "integer" && types.find("number") != std::string::npos);
  const auto* words = schema.if_contains("enum");
  if (!typed || (words != nullptr && std::ranges::count(words->as_array(), value) == 0)) {
    return " " + json::serialize(value) + " does not fit " + json::serialize(schema);
  }
  std::string faults;
  if (value.is_array()) {
    for (const auto& item : value.get_array()) {
      faults += schema_faults(document, schema.at("items").as_object(), item);
    }
  }
  if (const auto* properties = value.is_object() ? schema.if_contains("properties") : nullptr) {
    for (const auto& name : schema.at("required").as_array()) {
      if (!value.get_object().contains(name.as_string()))
        faults += " lacks " + json::serialize(name);
    }
    for (const auto& member : value.get_object()) {
      const auto* known = properties->as_object().if_contains(member.key());
      faults += known != nullptr ? schema_faults(document, known->as_object(), member.value())
                                 : " has " + std::string(member.key());
    }
  }
  return faults;
}

class Api : public MockAccount {
 protected:
  static std::string token_of(const std::string& name) {
    return name + "-0123456789abcdef0123456789";
  }

  void SetUp() override {
    cloud.add_runner({.name = "jobs"});
    std::string tables =
        two_warehouses +
        "[budget.all]\ntargets = ['ETL', 'BI']\ncredits = 1000\n"
        "[runner.jobs]\necs = {cluster = 'mock', service = 'jobs', region = 'eu-west-1'}\n"
        "load = {source = 'actuator', port = " +
        std::to_string(cloud.instance_port()) + "}\n";
    for (const auto& [name, keys] : {std::pair{"viewer", "role = 'viewer'"},
                                     {"job", "role = 'job'"},
                                     {"rival", "role = 'job'"},
                                     {"bi", "role = 'operator'\ntargets = ['BI']"}}) {
      tables += "[token." + std::string(name) + "]\n" + keys + "\nfile = '" +
                host.folder.write(name, token_of(name)) + "'\n";
    }
    host.configure(tables);
    host.start();
    ASSERT_TRUE(host.comes_to_see("ETL"));
  }

  ApiAnswer as(const std::string& name, const std::string& method, const std::string& path,
               const std::string& body = "") {
    return host.call(method, path, body, token_of(name));
  }

  static std::string path_for(const api::Route& route) {
    std::string path(route.pattern);
    if (route.operation == api::Operation::forget_job) return path + "?target=ETL&job=learned";
    if (route.operation == api::Operation::list_jobs) return path + "?job=learned";
    const auto open = path.find('{');
    return open == std::string::npos ? path : path.replace(open, path.find('}') - open + 1, "ETL");
  }

  static std::string body_for(const api::Route& route) {
    using enum api::Operation;
    if (route.operation == set_override) return large_for_an_hour;
    if (route.operation == set_freeze) return R"({"for": "1h", "reason": "release"})";
    return route.operation == take_lease ? R"({"target": "ETL", "job": "j", "id": "ETL"})" : "";
  }
};

TEST_F(Api, EveryReplyFitsTheOpenApiDocument) {
  ASSERT_TRUE(host.comes_to_see("jobs"));
  teach("ETL", "learned");
  ASSERT_EQ(host.call("PUT", "/v1/targets/BI/override", large_for_an_hour).status, 200);
  ASSERT_EQ(host.call("POST", "/v1/leases", R"({"target": "BI", "job": "j"})").status, 200);
  const json::value document = json::parse(host.get("/openapi.json").text);
  for (const api::Route& route : api::all_routes()) {
    if (route.pattern.starts_with("/assets/")) continue;
    SCOPED_TRACE(std::string(route.method) + " " + std::string(route.pattern));
    const ApiAnswer answer = host.call(std::string(route.method), path_for(route), body_for(route));
    const auto* described = document.at("paths")
                                .at(route.pattern)
                                .at(to_lower(route.method))
                                .at("responses")
                                .as_object()
                                .if_contains(std::to_string(answer.status));
    ASSERT_NE(described, nullptr) << answer.text;
    json::error_code absent;
    if (const auto* schema = described->find_pointer("/content/application~1json/schema", absent)) {
      EXPECT_EQ(schema_faults(document, schema->as_object(), json::parse(answer.text)), "");
      EXPECT_THAT(answer.text, Not(testing::ContainsRegex(":-?[0-9.]+E")));
    }
  }
}

TEST_F(Api, RolesHoldOnEveryRoute) {
  for (const api::Route& route : api::all_routes()) {
    if (!route.pattern.starts_with("/v1/")) continue;
    SCOPED_TRACE(std::string(route.method) + " " + std::string(route.pattern));
    const std::string method(route.method);
    const std::string path = path_for(route);
    EXPECT_EQ(host.call(method, path, body_for(route), "").status, 401);
    EXPECT_EQ(as("stranger", method, path, body_for(route)).status, 401);
    EXPECT_EQ(as("viewer", method, path, body_for(route)).status, method == "GET" ? 200 : 403);
    const bool for_jobs = method == "GET" || path.starts_with("/v1/leases");
    EXPECT_EQ(as("job", method, path, body_for(route)).status < 300, for_jobs);
  }
  EXPECT_TRUE(cloud.writes().empty());
}

TEST_F(Api, ANarrowedTokenNeitherSeesNorTouchesOtherTargets) {
  teach("ETL", "learned");
  ASSERT_EQ(as("job", "POST", "/v1/leases", R"({"target": "ETL", "job": "j", "id": "ETL"})").status,
            200);
  for (const api::Route& route : api::all_routes()) {
    if (!route.pattern.starts_with("/v1/")) continue;
    SCOPED_TRACE(std::string(route.method) + " " + std::string(route.pattern));
    const ApiAnswer answer = as("bi", std::string(route.method), path_for(route), body_for(route));
    if (route.changes() || answer.status != 200) {
      EXPECT_THAT(answer.status, testing::AnyOf(403, 404));
    } else {
      EXPECT_THAT(answer.text, Not(HasSubstr("\"ETL\"")));
    }
  }
  EXPECT_EQ(as("bi", "GET", "/v1/decisions?target=etl").status, 403);
  EXPECT_EQ(as("bi", "GET", "/v1/jobs?target=etl").status, 403);
  EXPECT_EQ(as("viewer", "GET", "/v1/jobs?target=etl").at("/jobs/0/job"), "learned");
  EXPECT_EQ(as("bi", "PUT", "/v1/targets/bi/override", large_for_an_hour).status, 200);
  EXPECT_EQ(as("rival", "DELETE", "/v1/leases/ETL").status, 403);
  EXPECT_EQ(as("job", "DELETE", "/v1/leases/ETL").status, 204);
}

TEST_F(Api, ABadRequestGetsAProblemAndChangesNothing) {
  const std::string path = "/v1/targets/ETL/override";
  for (const auto& [body, status] : {std::pair<std::string, int>{"{", 400},
                                     {R"({"size": "Large", "reason": "r"})", 400},
                                     {R"({"size": "6XL", "for": "1h", "reason": "r"})", 400},
                                     {R"({"count": 3, "for": "1h", "reason": "r"})", 400},
                                     {std::string(60'000, '['), 400},
                                     {std::string(100'000, ' '), 413}}) {
    const ApiAnswer answer = host.call("PUT", path, body);
    EXPECT_EQ(answer.status, status) << answer.text;
    EXPECT_EQ(answer.at("/status"), answer.status);
    EXPECT_TRUE(answer.at("/detail").is_string());
  }
  EXPECT_EQ(host.call("PUT", "/v1/targets/%FF%00/override", large_for_an_hour).at("/status"), 404);
  EXPECT_EQ(host.call("POST", path, large_for_an_hour).status, 405);
  EXPECT_EQ(host.get("/v1/targets/ETL").at("/override"), nullptr);
  EXPECT_TRUE(cloud.writes().empty());
}

TEST_F(Api, AListShowsAChangeAsSoonAsItIsAcknowledged) {
  for (int round = 0; round < 10; ++round) {
    const std::string reason = "<b>\\\"round\\\" " + std::to_string(round);
    ASSERT_EQ(host.call("PUT", "/v1/freeze", R"({"for": 60, "reason": ")" + reason + "\"}").status,
              200);
    EXPECT_THAT(host.get("/v1/targets").text, HasSubstr(reason));
  }
}

TEST_F(Api, TheJournalCanBeFollowedFromACursor) {
  ASSERT_EQ(host.call("PUT", "/v1/targets/BI/override", large_for_an_hour).status, 200);
  const auto cursor = json::serialize(host.get("/v1/decisions?limit=1").at("/decisions/0/id"));
  ASSERT_EQ(host.call("PUT", "/v1/targets/ETL/override", large_for_an_hour).status, 200);
  const ApiAnswer page = host.get("/v1/decisions?reason=override_set&since=1h&after=" + cursor);
  EXPECT_EQ(page.at("/decisions").as_array().size(), 1);
  EXPECT_EQ(page.at("/decisions/0/target"), "ETL");
  EXPECT_EQ(page.at("/decisions/0/facts/duration"), 3600);
}

TEST_F(Api, MetricsAreOpenOnlyUnderALoopbackName) {
  EXPECT_EQ(host.call("GET", "/metrics", "", "").status, 200);
  Socket rebound(host.port);
  rebound.send("GET /metrics HTTP/1.1\r\nHost: pages.example\r\n\r\n");
  const std::string response = rebound.receive();
  EXPECT_EQ(status_of(response), 401);
  for (const char* header : {"WWW-Authenticate: Bearer", "Content-Type: application/problem+json",
                             "Cache-Control: no-store", "X-Content-Type-Options: nosniff",
                             "Content-Security-Policy: default-src 'none'"}) {
    EXPECT_THAT(response, HasSubstr(header));
  }
}

TEST_F(Api, AFloodDoesNotLockOutOnCall) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  std::list<Socket> silent;
  for (int count = 0; count < 1'200; ++count) silent.emplace_back(host.port).send("GET /v1/tar");
  std::vector<std::jthread> floods;
  for (const auto& request : {Socket::request("GET", "/v1/targets", token_of("viewer")),
                              Socket::request("GET", "/v1/decisions", token_of("viewer")),
                              Socket::request("GET", "/v1/targets", "wrong"),
                              Socket::request("POST", "/v1/leases", token_of("job"),
                                              R"({"target": "BI", "job": "j"})")}) {
    floods.emplace_back([this, request](const std::stop_token& stop) {
      Socket socket(host.port);
      while (!stop.stop_requested()) {
        socket.send(request);
        socket.receive();
      }
    });
  }
  EXPECT_EQ(host.call("PUT", "/v1/targets/ETL/override", large_for_an_hour).status, 200);
  EXPECT_TRUE(comes_to("ETL", Size::large));
}

}  // namespace
}  // namespace breakeven::test

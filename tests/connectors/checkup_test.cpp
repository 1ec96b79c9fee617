#include "connectors/checkup/checkup.hpp"

#include "connectors/checkup/access.hpp"
#include "tests/connectors/snowflake/results.hpp"

namespace breakeven::test {

class Checkup : public Scripted {
 protected:
  std::string report(const Settings& settings) {
    std::string text;
    for (const auto& finding :
         connectors::check_connections(settings, accounts, {.environment = environment})) {
      text += finding.subject + ": " + finding.message + " " + finding.fix + "\n";
    }
    return text;
  }
};

TEST_F(Checkup, AStartedTaskThatAltersAManagedWarehouseIsARival) {
  const auto task = [](const char* name, const char* state, const char* definition) {
    return Cells{{"database_name", "D"},
                 {"schema_name", "S"},
                 {"name", name},
                 {"state", state},
                 {"definition", definition}};
  };
  server.on("POST", rows_reply({warehouse_row()}));
  server.on(
      "TASKS",
      rows_reply({task("UP", "started", "begin\n alter  warehouse if exists etl set x=1; end"),
                  task("OFF", "suspended", "ALTER WAREHOUSE ETL SUSPEND"),
                  task("ELSEWHERE", "started", "ALTER WAREHOUSE ETL2 SUSPEND")}));
  const std::string text = report({.warehouses = {{.name = "etl"}}});
  EXPECT_THAT(text, HasSubstr(R"(ALTER TASK "D"."S"."UP" SUSPEND;)"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("OFF|ELSEWHERE")));
}

TEST_F(Checkup, AManagedWarehouseWithQueryAccelerationIsNamed) {
  const auto row = [](const char* name, const char* on) {
    return warehouse_row({{"name", name}, {"enable_query_acceleration", on}});
  };
  server.on("POST", rows_reply({row("ETL", "true"), row("BI", "false"), row("OTHER", "true")}));
  const std::string text = report({.warehouses = {{.name = "ETL"}, {.name = "BI"}}});
  EXPECT_THAT(text, HasSubstr("ETL: query acceleration is on"));
  EXPECT_THAT(text, Not(testing::ContainsRegex("(BI|OTHER): query acceleration")));
}

TEST_F(Checkup, TerraformKeepsTheScalingPolicyUnlessABudgetMayChangeIt) {
  Settings settings{.warehouses = {{.name = "BI", .clusters = CountRange{1, 3}}}};
  EXPECT_THAT(connectors::terraform_lines(settings), Not(HasSubstr("scaling_policy")));
  settings.budgets = {{.targets = {"BI"}, .shape = true}};
  EXPECT_THAT(connectors::terraform_lines(settings), HasSubstr("scaling_policy"));
}

TEST_F(Checkup, ASilentInstanceNamesThePortAndAMissingProgramIsFound) {
  accounts = {};
  runner = {.platform = CommandPlatform{{folder.file("scale"), "{count}"}},
            .load = InstanceSignal{.port = server.port(), .hosts = {"127.0.0.1"}}};
  const std::string text = report({.runners = {{.name = "etl", .address = address()}}});
  EXPECT_THAT(text, HasSubstr("accept TCP " + std::to_string(server.port())));
  EXPECT_THAT(text, HasSubstr("scale is missing"));
}

TEST_F(Checkup, ThePolicyHoldsOnlyWhatTheRunnersUse) {
  EXPECT_EQ(connectors::iam_policy({.runners = {{.address = address()}}}), "");
  runner.queue = SqsSignal{"https://sqs.cn-north-1.amazonaws.com.cn/123/jobs"};
  const boost::json::value policy =
      body_of({.body = connectors::iam_policy({.runners = {{.address = address()}}})});
  EXPECT_EQ(policy.at("Statement").as_array().size(), 1U);
  EXPECT_EQ(policy.at_pointer("/Statement/0/Resource/0"), "arn:aws-cn:sqs:cn-north-1:123:jobs");
}

TEST_F(Checkup, NamesResolveAsTheDaemonResolvesThem) {
  server.on("POST", rows_reply({warehouse_row()}));
  EXPECT_THAT(report({.history_warehouse = "Etl"}), Not(HasSubstr("history warehouse")));
  EXPECT_THAT(report({.history_warehouse = "admin_wh"}), HasSubstr(R"(ON WAREHOUSE "ADMIN_WH")"));
  EXPECT_THAT(report({.warehouses = {{.name = "etl"}, {.name = "ETL"}}}),
              HasSubstr("etl: it is the same warehouse as ETL"));
  EXPECT_THAT(connectors::doubtful_names({.history_warehouse = "Etl"}), HasSubstr(R"("ETL")"));
  EXPECT_EQ(connectors::doubtful_names({.history_warehouse = "my-wh"}), "");
}

TEST_F(Checkup, ItSaysWhereTheAwsCredentialsCameFrom) {
  accounts = {};
  runner.platform = EcsPlatform{"c", "s"};
  const Settings settings{.runners = {{.name = "etl", .address = address()}}};
  EXPECT_THAT(report(settings), HasSubstr("came from the variable AWS_ACCESS_KEY_ID"));
  environment.erase("AWS_ACCESS_KEY_ID");
  environment["AWS_SHARED_CREDENTIALS_FILE"] =
      folder.write("keys", "[default]\naws_access_key_id = A\naws_secret_access_key = B");
  EXPECT_THAT(report(settings), HasSubstr("the profile \"default\" in " + folder.file("keys")));
}

}  // namespace breakeven::test

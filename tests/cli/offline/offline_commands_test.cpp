#include <gmock/gmock.h>

#include <boost/json/parse.hpp>

#include "connectors/mock/cloud.hpp"
#include "tests/support/support.hpp"

namespace breakeven {
namespace {

using testing::HasSubstr;

class OfflineCommands : public testing::Test {
 protected:
  static test::Finished command(std::vector<std::string> words) {
    words.insert(words.begin(), BREAKEVEN_PROGRAM);
    return test::run(words);
  }

  static boost::json::value report(std::vector<std::string> words) {
    words.emplace_back("--json");
    const test::Finished done = command(words);
    EXPECT_EQ(done.status, 0) << done.err;
    return boost::json::parse(done.out);
  }

  test::TempFolder folder;
  const std::string csv =
      "WAREHOUSE_NAME,WAREHOUSE_SIZE,START_TIME,EXECUTION_TIME\n"
      "ETL,X-Small,2026-10-20 10:00:00Z,120000\n";
  const std::string history = folder.write("history.csv", csv);
};

TEST_F(OfflineCommands, ExplainPricesEachSize) {
  const auto promised = report({"explain", "--size", "M", "--runtime", "10m"});
  EXPECT_EQ(promised.at("best"), "2X-Large");
  EXPECT_EQ(promised.at("hour_value"), nullptr);
  EXPECT_EQ(promised.at_pointer("/sizes/3/runtime_high_seconds").to_number<double>(), 600);
  EXPECT_THAT(command({"explain", "--size", "M", "--runtime", "10m", "--speedup", "1.6"}).out,
              HasSubstr("Stay at Medium"));
  const test::Finished urgent = command(
      {"explain", "--size", "m", "--runtime", "41m", "--hour-value", "4", "--speedup", "1.6"});
  EXPECT_THAT(urgent.out, HasSubstr("Large pays: it costs 0.68 credits more, and 15 min sooner"));
  EXPECT_EQ(command({"explain", "--size", "M", "--runtime", "0s"}).status, 2);
  EXPECT_EQ(command({"explain", "--size", "6XL", "--runtime", "1m", "--generation", "2"}).status,
            2);
}

TEST_F(OfflineCommands, ReplayPrintsTheDocumentedJson) {
  const auto one = report({"replay", history, "--auto-suspend", "60s", "--generation", "2"})
                       .at_pointer("/warehouses/0");
  EXPECT_EQ(one.at("name"), "ETL");
  EXPECT_NEAR(one.at_pointer("/as_configured/credits").to_number<double>(), 1.35 * 180 / 3600,
              1e-4);
  EXPECT_GT(one.at_pointer("/with_breakeven/credits").to_number<double>(), 0.04);
  EXPECT_EQ(one.at_pointer("/slowdown/max_slowdown").to_number<double>(), 0.1);

  const auto given = report({"replay", history, "--max-slowdown", "25%", "--speedup", "1.5"});
  EXPECT_EQ(given.at_pointer("/warehouses/0/slowdown/max_slowdown").to_number<double>(), 0.25);
  EXPECT_EQ(given.at_pointer("/speedup/assumed").to_number<double>(), 1.5);
  EXPECT_NEAR(report({"replay", history}).at_pointer("/speedup/assumed").to_number<double>(), 2,
              0.02);
}

TEST_F(OfflineCommands, ReplayTakesLimitsFromAConfigWhoseSecretsAreElsewhere) {
  const std::string config = folder.write("b.toml", R"(
[snowflake]
connection = "absent"
[warehouse.etl]
size = "XS"
max_size = "M"
)");
  const test::Finished done =
      command({"replay", history, "-c", config, "--html", folder.file("r.html")});
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(done.out, HasSubstr("X-Small to Medium"));
  EXPECT_THAT(test::read_file(folder.file("r.html")), HasSubstr("Credits an hour"));
}

TEST_F(OfflineCommands, BadUsageExitsTwoAndOverwritesNothing) {
  for (const std::vector<std::string>& words : std::vector<std::vector<std::string>>{
           {"replay"},
           {"replay", folder.file("absent.csv")},
           {"replay", folder.path()},
           {"replay", history, "--html", history},
           {"replay", history, "--from-account"},
           {"replay", history, "--min-size", "L", "--max-size", "S"},
           {"replay", history, "--max-slowdown", "10"},
           {"replay", history, "--max-slowdown", "-1%"},
           {"replay", history, "--max-slowdown", "nan%"},
           {"advise", history, "--warehouses", history},
           {"example", folder.path()}}) {
    const test::Finished done = command(words);
    EXPECT_EQ(done.status, 2) << testing::PrintToString(words);
    EXPECT_EQ(done.out, "");
  }
  EXPECT_EQ(test::read_file(history), csv);
}

TEST_F(OfflineCommands, TheManualPrintsTheExportQueryThatIsRun) {
  const std::filesystem::path source = std::getenv("BREAKEVEN_SOURCE_DIR");
  const std::string query = command({"replay", "--print-query"}).out;
  EXPECT_THAT(query, HasSubstr("account_usage.query_history"));
  EXPECT_THAT(test::read_file(source / "docs/replay.md"), HasSubstr(query));
}

TEST_F(OfflineCommands, FromAccountReadsEveryPartitionAndTheSettings) {
  mock::Cloud cloud({.speed = 0, .partition_rows = 4});
  cloud.world()->add_warehouse({.name = "ETL", .size = Size::large, .auto_suspend = 5min});
  for (int run = 0; run < 10; ++run) {
    cloud.world()->warehouse("ETL").run(1min);
    cloud.skip(10min);
  }
  cloud.skip(45min);  // The view's lag.
  folder.write("token", cloud.credentials().token);
  const std::string config = folder.write(
      "b.toml",
      "[snowflake]\naccount = 'mock-account'\ntoken_file = 'token'\nurl = '" + cloud.url() + "'");

  const test::Finished nowhere = command({"replay", "--from-account", "-c", config});
  EXPECT_EQ(nowhere.status, 1);
  EXPECT_THAT(nowhere.err, HasSubstr("--run-on"));

  const auto one = report({"replay", "--from-account", "-c", config, "--run-on", "etl"})
                       .at_pointer("/warehouses/0");
  EXPECT_EQ(one.at("statements"), 10);
  EXPECT_EQ(one.at("settings"), "Large, Gen1, auto-suspend 5m");
  EXPECT_THAT(command({"advise", "--from-account", "-c", config, "--run-on", "ETL"}).out,
              HasSubstr("Nothing stops a runaway statement"));
  EXPECT_THAT(cloud.writes(), testing::IsEmpty());
}

}  // namespace
}  // namespace breakeven

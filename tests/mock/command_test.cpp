#include <gmock/gmock.h>

#include <csignal>

#include "connectors/mock/keys.hpp"
#include "tests/support/support.hpp"

// `breakeven mock`, used as its own output says.

namespace breakeven::mock {
namespace {

using testing::HasSubstr;

bool is_serving(test::Child& mock) {
  return test::wait_until([&] { return mock.out().ends_with("stops it.\n") || !mock.running(); }) &&
         mock.running();
}

// Runs breakeven in `folder`, with no variables but those that `exports` sets.
test::Finished run_after(const std::string& exports, const test::TempFolder& folder,
                         const std::string& arguments) {
  return test::run({"env", "-i", "HOME=" + folder.path().string(), "sh", "-c",
                    "cd; " + exports + "\n\"$0\" " + arguments, BREAKEVEN_PROGRAM});
}

TEST(MockCommand, ItsExampleAccountCanBeCheckedAndReadByInit) {
  const test::TempFolder folder;
  test::Child mock(
      {BREAKEVEN_PROGRAM, "mock", "--port", "0", "--folder", folder.file("it's here")});
  ASSERT_TRUE(is_serving(mock)) << mock.err();
  const std::size_t line = mock.out().find("  . ");
  const std::string source = mock.out().substr(line, mock.out().find('\n', line) - line);

  const auto checked = run_after(source, folder, "check --connect -c \"it's here/example.toml\"");
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  const auto started = run_after(source, folder, "init -c breakeven.toml");
  EXPECT_EQ(started.status, 0) << started.out << started.err;
  EXPECT_THAT(test::read_file(folder.file("breakeven.toml")), HasSubstr("TRANSFORM_WH"));
  mock.signal(SIGINT);
  EXPECT_EQ(mock.wait(), 0);
}

TEST(MockCommand, ServesAConfigAtItsOwnPortsWithItsOwnKey) {
  const test::TempFolder folder;
  folder.write("key.p8", new_private_key());
  const auto url = [] { return "\"http://127.0.0.1:" + std::to_string(test::free_port()) + "\""; };
  const std::string config = folder.write("own.toml", R"([snowflake]
account = "acme-prod"
user = "svc"
role = "scaler"
private_key_file = "key.p8"
url = )" + url() + R"toml(
[warehouse."my wh"]
[runner.jobs]
ecs = { cluster = "data", service = "agent", region = "us-east-1" }
queue = { source = "prometheus", query = "sum(waiting + 0)", url = )toml" +
                                                          url() + R"( }
load = { source = "actuator", port = )" + std::to_string(test::free_port()) +
                                                          " }\n");
  test::Child mock({BREAKEVEN_PROGRAM, "mock", "-c", config});
  ASSERT_TRUE(is_serving(mock)) << mock.err();
  const std::size_t first = mock.out().find("export ");
  const std::string exports = mock.out().substr(first, mock.out().find("\n\n", first) - first);

  const auto checked = run_after(exports, folder, "check --connect -c own.toml");
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  const auto second = test::run({BREAKEVEN_PROGRAM, "mock", "-c", config});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, HasSubstr("cannot listen"));
}

TEST(MockCommand, SaysWhenAConfigWouldStillReachARealService) {
  const test::TempFolder folder;
  folder.write("token", "secret");
  const std::string config = folder.write(
      "real.toml", "[snowflake]\naccount = 'acme-prod'\ntoken_file = 'token'\n[warehouse.W]\n");
  test::Child mock({BREAKEVEN_PROGRAM, "mock", "-c", config, "--port", "0"});
  ASSERT_TRUE(is_serving(mock)) << mock.err();
  EXPECT_THAT(mock.out(), HasSubstr("snowflake.url = \"http://127.0.0.1:"));
}

TEST(MockCommand, StoresNamesAsSnowflakeWould) {
  const test::TempFolder folder;
  folder.write("token", "secret");
  const std::string url = "http://127.0.0.1:" + std::to_string(test::free_port());
  const std::string config = folder.write(
      "own.toml", "[snowflake]\naccount = 'acme-prod'\ntoken_file = 'token'\nurl = '" + url +
                      "'\nhistory_warehouse = 'admin_wh'\n[warehouse.etl]\n[warehouse.my-wh]\n");
  test::Child mock({BREAKEVEN_PROGRAM, "mock", "-c", config});
  ASSERT_TRUE(is_serving(mock)) << mock.err();
  const auto checked =
      run_after("SUDO_USER=me; export SUDO_USER", folder, "check --connect -c own.toml");
  EXPECT_EQ(checked.status, 0) << checked.out << checked.err;
  EXPECT_THAT(checked.out, HasSubstr("warning  credentials:"));
  const auto listed =
      run_after("", folder, "init -c new.toml --account acme-prod --token-file token --url " + url);
  EXPECT_THAT(listed.out, testing::AllOf(HasSubstr(R"("ADMIN_WH")"), HasSubstr(R"("ETL")"),
                                         HasSubstr(R"("my-wh")")))
      << listed.err;
}

TEST(MockCommand, OverwritesNoFolderOfSomeoneElses) {
  const test::TempFolder folder;
  folder.write("key.p8", "mine");
  const auto refused =
      test::run({BREAKEVEN_PROGRAM, "mock", "--port", "0", "--folder", folder.path()});
  EXPECT_EQ(refused.status, 2);
  EXPECT_EQ(test::read_file(folder.file("key.p8")), "mine");
}

}  // namespace
}  // namespace breakeven::mock

#include <boost/json/parse.hpp>
#include <sstream>

#include "tests/system/account.hpp"

namespace breakeven::test {
namespace {

using Words = std::vector<std::string>;

MATCHER(FitsEightyColumnsWithNoColour, "") {
  std::istringstream lines(arg);
  for (std::string line; std::getline(lines, line);) {
    if (line.size() > 80 || line.find('\x1b') != std::string::npos) return false;
  }
  return !arg.empty();
}

class Commands : public MockAccount {
 protected:
  void start(const std::string& daemon_keys = "") {
    host.configure(two_warehouses + "[warehouse.ZZ_MISSING]\n", daemon_keys);
    host.start();
    ASSERT_TRUE(host.comes_to_see("ETL"));
  }

  Variables remote() const {
    return {{"BREAKEVEN_URL", host.url}, {"BREAKEVEN_TOKEN", Host::operator_token}};
  }
  Finished breakeven(Words words) const {
    words.insert(words.begin(), program());
    return run(words, remote());
  }
};

TEST_F(Commands, TakeOnCallFromStatusToOverrideAndBack) {
  start();
  const auto status = breakeven({"status"});
  EXPECT_THAT(status.out, FitsEightyColumnsWithNoColour());
  EXPECT_LT(status.out.find("ZZ_MISSING"), status.out.find("ETL"));
  EXPECT_THAT(status.out, HasSubstr("GRANT"));

  const auto set = breakeven(
      {"override", "etl", "--size", "xl", "--for", "2h", "--reason", "[late,\x1b[2J\nload]"});
  EXPECT_THAT(set.out, AllOf(FitsEightyColumnsWithNoColour(), HasSubstr("X-Large for 2h"),
                             HasSubstr("adds 12.00"), HasSubstr("--clear")));
  EXPECT_TRUE(comes_to("ETL", Size::xlarge));
  EXPECT_TRUE(
      wait_until([&] { return breakeven({"log"}).out.find("override_set") != std::string::npos; }));
  for (const Words& words : {Words{"status"}, {"status", "ETL"}, {"log", "ETL"}}) {
    EXPECT_THAT(breakeven(words).out,
                AllOf(FitsEightyColumnsWithNoColour(), HasSubstr(R"([late,\x1b[2J\nload])")));
  }

  EXPECT_EQ(breakeven({"override", "--all", "--freeze", "--reason", "incident"}).status, 0);
  EXPECT_THAT(breakeven({"status"}).out, testing::StartsWith("FROZEN at "));
  EXPECT_THAT(breakeven({"override", "ETL", "--clear"}).out, HasSubstr("still frozen"));
  EXPECT_EQ(breakeven({"override", "--all", "--clear"}).status, 0);
  EXPECT_TRUE(comes_to("ETL", Size::medium));
}

TEST_F(Commands, ShowAndForgetWhatWasLearnedOfAJob) {
  start();
  EXPECT_THAT(breakeven({"jobs"}).out, HasSubstr("No job is known yet"));
  teach("ETL", "nightly & more");
  teach("BI", "nightly & more");
  EXPECT_THAT(breakeven({"jobs"}).out, AllOf(FitsEightyColumnsWithNoColour(),
                                             testing::ContainsRegex("more +ETL +1 +Medium")));
  EXPECT_THAT(breakeven({"jobs", "nightly & more", "--target", "etl"}).out,
              AllOf(FitsEightyColumnsWithNoColour(), HasSubstr("RUN ENDED"), HasSubstr("2X-Large"),
                    HasSubstr("Next run: "), Not(HasSubstr("BI"))));

  const auto unknown = breakeven({"jobs", "nihgtly", "--forget"});
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err, HasSubstr(R"(The nearest is "nightly & more")"));
  EXPECT_EQ(breakeven({"jobs", "--forget"}).status, 2);
  EXPECT_THAT(breakeven({"jobs", "nightly & more", "--forget"}).err, HasSubstr("BI, ETL"));
  EXPECT_EQ(breakeven({"jobs", "nightly & more", "--forget", "--target", "bi"}).status, 0);
  const auto left = boost::json::parse(breakeven({"jobs", "--json"}).out).at("jobs").as_array();
  ASSERT_EQ(left.size(), 1U);
  EXPECT_EQ(left[0].at("target"), "ETL");
}

TEST_F(Commands, ListAndReleaseALeaseAndPrintJson) {
  start();
  host.call("POST", "/v1/leases", R"({"target": "ETL", "job": "nightly", "id": "a/b c"})");
  EXPECT_THAT(breakeven({"leases"}).out,
              AllOf(FitsEightyColumnsWithNoColour(), HasSubstr("a/b c"), HasSubstr("nightly")));
  for (const auto& [words, key] : std::vector<std::pair<Words, std::string>>{
           {{"status", "--json"}, "targets"},
           {{"log", "--json"}, "decisions"},
           {{"leases", "--json"}, "leases"},
           {{"release", "a/b c", "--json"}, "released"},
           {{"override", "BI", "--freeze", "--reason", "x", "--json"}, "expires"}}) {
    EXPECT_TRUE(boost::json::parse(breakeven(words).out).as_object().contains(key)) << key;
  }
  EXPECT_EQ(breakeven({"leases"}).out, "No live leases.\n");
}

TEST_F(Commands, FollowTheLogThroughARestartWithNoGapOrRepeat) {
  start();
  Child follower({program(), "log", "--follow", "--json", "--reason", "override_set"}, remote());
  const auto comes_to_print = [](const auto& stream, const std::string& text) {
    return wait_until([&] { return stream().find(text) != std::string::npos; });
  };
  breakeven({"override", "BI", "--freeze", "--reason", "before"});
  EXPECT_TRUE(comes_to_print([&] { return follower.out(); }, "before"));
  host.stop();
  EXPECT_TRUE(comes_to_print([&] { return follower.err(); }, "Still trying"));
  host.start();
  breakeven({"override", "BI", "--freeze", "--reason", "after"});
  EXPECT_TRUE(comes_to_print([&] { return follower.out(); }, "after"));
  EXPECT_EQ(std::ranges::count(follower.out(), '\n'), 2);
}

TEST_F(Commands, SayWhenAnOverrideIsOnlyADryRun) {
  start("dry_run = true");
  EXPECT_THAT(breakeven({"override", "ETL", "--size", "L", "--reason", "x"}).out,
              HasSubstr("nothing is sent, because the target is in dry run"));
  EXPECT_THAT(breakeven({"status"}).out, testing::StartsWith("DRY RUN"));
}

TEST_F(Commands, SayWhatToDoAboutEachMistake) {
  start();
  const std::string closed = "http://127.0.0.1:" + std::to_string(free_port());
  const std::string wrong = host.folder.write("wrong.token", "not-the-token");
  for (const auto& [words, status, advice] : std::vector<std::tuple<Words, int, std::string>>{
           {{"stats"}, 2, "breakeven --help"},
           {{"token"}, 2, "breakeven token new"},
           {{"status", "--jsno"}, 2, "breakeven status --help"},
           {{"override", "ETL", "--size", "L"}, 2, "Add --reason"},
           {{"override", "ETL", "--size", "huge", "--reason", "x"}, 2, "XS to 6XL"},
           {{"override", "ETL", "--size", "L", "--size", "M", "--reason", "x"}, 2, "only once"},
           {{"override", "--all", "--size", "L", "--reason", "x"}, 2, "Name one target"},
           {{"override", "ETL", "--size", "6XL", "--reason", "x"}, 1, "Add --force"},
           {{"exec", "--target", "ETL", "--job", "j"}, 2, "COMMAND is required"},
           {{"exec", "--target", "ETL", "--job", "j", "dbt", "--", "run"}, 2, "not expected"},
           {{"status", "--url", closed}, 1, "systemctl status"},
           {{"status", "--url", "localhost:8484"}, 2, "https://"},
           {{"status", "--token-file", wrong}, 1, "BREAKEVEN_TOKEN"},
           {{"status", "--token-file", wrong + ".missing"}, 2, "Check --token-file"}}) {
    const auto ran = breakeven(words);
    EXPECT_EQ(ran.status, status) << advice;
    EXPECT_THAT(ran.err, HasSubstr(advice));
  }
  EXPECT_THAT(cloud.writes(), testing::IsEmpty());
  EXPECT_EQ(breakeven({"status", "--url", closed, "--url", host.url}).status, 0);
}

TEST_F(Commands, NeedNoFlagsOnTheHostAndKeepItsTokenThere) {
  host.operator_table.clear();
  host.configure(two_warehouses);
  host.start();
  EXPECT_THAT(host.command({"status"}).out, HasSubstr("ETL"));
  const auto elsewhere = host.command({"status", "--url", cloud.url()});
  EXPECT_EQ(elsewhere.status, 2);
  EXPECT_THAT(elsewhere.err, HasSubstr("needs a token"));
}

TEST_F(Commands, MakeATokenThatTheDaemonAccepts) {
  const std::string file = host.folder.file("grafana.token");
  const auto made = breakeven({"token", "new", "grafana", "--file", file});
  const std::string token = read_file(file);
  EXPECT_EQ(std::filesystem::status(file).permissions(), static_cast<std::filesystem::perms>(0600));
  EXPECT_EQ(breakeven({"token", "new", "grafana", "--file", file}).status, 1);
  EXPECT_EQ(read_file(file), token);
  EXPECT_NE(breakeven({"token", "new"}).out, token);

  host.configure(two_warehouses + made.out);
  host.start();
  const std::string saved_on_windows =
      host.folder.write("copy", "\xef\xbb\xbf\r\n " + token.substr(0, 64) + "\r\nold\r\n");
  EXPECT_EQ(breakeven({"status", "--token-file", saved_on_windows}).status, 0);
  EXPECT_THAT(breakeven({"override", "BI", "--clear", "--token-file", file}).err,
              HasSubstr("operator"));
}

TEST(Help, FitsEightyColumnsForEveryCommand) {
  const std::string overview = run({program(), "--help"}).out;
  EXPECT_THAT(overview, FitsEightyColumnsWithNoColour());
  std::istringstream lines(overview);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  ") || line[2] == ' ') continue;
    const std::string name = line.substr(2, line.find("  ", 2) - 2);
    EXPECT_THAT(run({"sh", "-c", "\"$0\" $1 --help", program(), name}).out,
                FitsEightyColumnsWithNoColour());
  }
}

}  // namespace
}  // namespace breakeven::test

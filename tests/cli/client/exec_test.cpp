#include <boost/json/parse.hpp>
#include <csignal>

#include "cli/client/leased_run.hpp"
#include "tests/cli/client/exec_fixture.hpp"

namespace breakeven::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

INSTANTIATE_TEST_SUITE_P(Both, Exec, testing::Bool(), name_of_wrapper);

TEST_P(Exec, SendsTheTermsAndKeepsUsersTextAsText) {
  const std::string variant = "a \"b\" \\ $(c) é";
  const auto ran = run(exec({"--variant", variant, "--expected", "40m", "--tasks", "8"},
                            {"printf", "%s|", "[a,b]", "++", "", "--", "--help", "$HOME *"}),
                       api.variables());
  EXPECT_EQ(ran.status, 0);
  EXPECT_EQ(ran.out, "[a,b]|++||--|--help|$HOME *|");
  EXPECT_THAT(ran.err, HasSubstr("WH: it pays"));
  const auto request = api.requests("POST").at(0);
  const auto terms = boost::json::parse(request.body);
  EXPECT_EQ(request.header("authorization"), "Bearer the-token");
  EXPECT_EQ(terms.at("variant").as_string(), variant);
  EXPECT_EQ(terms.at("expected"), "40m");
  EXPECT_EQ(terms.at("tasks"), 8);
  EXPECT_EQ(release(), "/v1/leases/" + std::string(terms.at("id").as_string()) + "?succeeded=true");
}

TEST_P(Exec, KeepsAFailingStatusAndReportsTheFailure) {
  EXPECT_EQ(run(exec({}, {"sh", "-c", "exit 7"}), api.variables()).status, 7);
  EXPECT_THAT(release(), EndsWith("succeeded=false"));
}

TEST_P(Exec, CountsAnOkExitAsAFullRun) {
  EXPECT_EQ(run(exec({"--ok-exit", "1,7"}, {"sh", "-c", "exit 7"}), api.variables()).status, 7);
  EXPECT_THAT(release(), EndsWith("succeeded=true"));
}

TEST_P(Exec, ReleasesWhenTheCommandIsMissing) {
  EXPECT_EQ(run(exec({}, {"no-such-program"}), api.variables()).status, 127);
  EXPECT_THAT(release(), EndsWith("succeeded=false"));
}

TEST_P(Exec, PassesOnInputButNotTheToken) {
  Words piped{"sh", "-c", "echo rows | \"$@\"", "sh"};
  const Words inner = exec({}, {"sh", "-c", "cat; env"});
  piped.insert(piped.end(), inner.begin(), inner.end());
  const auto ran = run(piped, api.variables());
  EXPECT_THAT(ran.out, testing::StartsWith("rows\n"));
  EXPECT_THAT(ran.out + ran.err, testing::Not(HasSubstr("the-token")));
}

TEST_P(Exec, RunsAndPassesItsStreamsOnWhateverStateTheyAreIn) {
  // Descriptor 3 is a full pipe, and 4 a pipe with no reader.
  const std::string pipes = R"(cd "$0"; rm -f full broken; mkfifo full broken
    exec 3<>full 5<>broken 4>broken 5<&-
    dd if=/dev/zero of=full bs=4096 oflag=nonblock 2>/dev/null; exec "$@" )";
  const Words report{"sh", "-c",
                     "sh -c 'for n in 0 1 2; do readlink /proc/$PPID/fd/$n || echo closed; "
                     "done >streams'; exit 7"};
  const auto streams_of = [&](const Words& command, const std::string& redirection) {
    Words words{"sh", "-c", pipes + "</dev/zero >/dev/null 2>&1 " + redirection, folder.path()};
    words.insert(words.end(), command.begin(), command.end());
    EXPECT_EQ(run(words, api.variables()).status, 7) << redirection;
    return read_file(folder.file("streams"));
  };
  std::size_t runs = 0;
  for (const char* redirection :
       {"<&-", ">&-", "2>&-", "<&- >&- 2>&-", ">&3 2>&3", ">&4 2>&4", ">/dev/full 2>/dev/full"}) {
    EXPECT_EQ(streams_of(exec({"--strict"}, report), redirection), streams_of(report, redirection));
    EXPECT_EQ(api.requests("DELETE").size(), ++runs) << redirection;
  }
}

TEST_P(Exec, RenewsWhileTheCommandRuns) {
  Child job(exec({}, waiting_job()), api.variables());
  EXPECT_TRUE(wait_until([&] { return api.requests("PUT").size() >= 2; }));
  folder.write("go", "");
  EXPECT_EQ(job.wait(), 0);
  EXPECT_THAT(release(), EndsWith("succeeded=true"));
}

TEST_P(Exec, ForwardsASignalAndWaitsForTheCleanUp) {
  Child job(exec({}, waiting_job("trap 'echo cleaned; exit 9' TERM")), api.variables());
  ASSERT_TRUE(has_started(job));
  kill(job.pid(), SIGTERM);
  EXPECT_EQ(job.wait(), 9);
  EXPECT_THAT(job.out(), HasSubstr("cleaned"));
  EXPECT_THAT(release(), EndsWith("succeeded=false"));
}

TEST_P(Exec, ExitsAsACommandThatWasKilled) {
  EXPECT_EQ(run(exec({}, {"sh", "-c", "kill -KILL $$"}), api.variables()).status, 128 + SIGKILL);
}

TEST_P(Exec, TakesOneLeaseForEachTarget) {
  EXPECT_EQ(run(exec({"--target", "etl"}, {"true"}), api.variables()).status, 0);
  const auto releases = api.requests("DELETE");
  EXPECT_EQ(api.requests("POST").size(), 2U);
  ASSERT_EQ(releases.size(), 2U);
  EXPECT_NE(releases[0].target, releases[1].target);
}

TEST_P(Exec, FailsOverToTheNextHost) {
  ScriptedApi standby([](const auto&) { return http::problem(503, "no leader"); });
  Variables variables = api.variables();
  variables["BREAKEVEN_URL"] = closed_url() + "," + standby.url() + "," + api.url();
  EXPECT_EQ(run(exec({"--strict"}, {"true"}), variables).status, 0);
  EXPECT_THAT(release(), EndsWith("succeeded=true"));
}

TEST_P(Exec, RunsTheCommandWhateverGoesWrongUnlessStrict) {
  ScriptedApi refusing([](const auto&) { return http::problem(403, "not this target"); });
  ScriptedApi stranger([](const auto&) { return http::ServerResponse{.body = "<html>"}; });
  const Variables no_token{{"BREAKEVEN_URL", api.url()}, {"BREAKEVEN_TOKEN", ""}};
  const Variables down{{"BREAKEVEN_URL", closed_url()}, {"BREAKEVEN_TOKEN", "t"}};
  for (const Variables& variables : {refusing.variables(), stranger.variables(), no_token, down}) {
    const auto lenient = run(exec({}, {"sh", "-c", "exit 5"}), variables);
    EXPECT_EQ(lenient.status, 5);
    EXPECT_THAT(lenient.err, HasSubstr("without a lease"));
    const auto strict = run(exec({"--strict"}, {"echo", "ran"}), variables);
    EXPECT_EQ(strict.status, 1);
    EXPECT_EQ(strict.out, "");
  }
}

TEST_P(Exec, StrictGivesBackTheLeasesThatItGot) {
  ScriptedApi partial([](const http::ServerRequest& request) {
    return request.body.find("zz") == std::string::npos ? grant_leases(request)
                                                        : http::problem(404, "no such target");
  });
  EXPECT_EQ(run(exec({"--target", "zz", "--strict"}, {"true"}), partial.variables()).status, 1);
  EXPECT_THAT(partial.requests("DELETE").at(0).target, EndsWith("succeeded=false&cancel=true"));
}

TEST_P(Exec, GoesOnWhenItsLeaseIsTakenAway) {
  ScriptedApi forgetful([](const http::ServerRequest& request) {
    return request.method == "POST" ? grant_leases(request) : http::problem(404, "no such lease");
  });
  Child job(exec({}, waiting_job()), forgetful.variables());
  EXPECT_TRUE(wait_until([&] { return job.err().find("not renewed") != std::string::npos; }));
  folder.write("go", "");
  EXPECT_EQ(job.wait(), 0);
  EXPECT_EQ(forgetful.requests("POST").size(), 1U);
}

TEST_P(Exec, ASignalWhileWaitingStopsTheJobFromStarting) {
  ScriptedApi slow([](const http::ServerRequest& request) {
    return http::ServerResponse{.status = request.method == "POST" ? ScriptedApi::silence : 204};
  });
  Child job(exec({}, {"echo", "ran"}), slow.variables());
  ASSERT_TRUE(wait_until([&] { return !slow.requests("POST").empty(); }));
  kill(job.pid(), SIGTERM);
  EXPECT_EQ(job.wait(10s), 128 + SIGTERM);
  EXPECT_EQ(job.out(), "");
  EXPECT_THAT(slow.requests("DELETE").at(0).target, EndsWith("succeeded=false&cancel=true"));
}

TEST(ExecDeathTest, RunsTheCommandAfterSilenceAndTeachesNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_against_silence = [] {
    // The server's thread must not take the child's signal.
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, nullptr);
    ScriptedApi silent([](const http::ServerRequest& request) {
      if (request.method == "POST") return http::ServerResponse{.status = ScriptedApi::silence};
      std::cerr << request.target;
      return http::ServerResponse{.status = 204};
    });
    std::exit(client::run_leased(
        {.find_endpoint = [&] { return client::Endpoint{{silent.url()}, Secret("t")}; },
         .leases = {{{"target", "WH"}, {"id", "one"}}},
         .command = {"no-such-program"},
         .ok_statuses = {127},
         .patience = 200ms}));
  };
  EXPECT_EXIT(run_against_silence(), testing::ExitedWithCode(127),
              "without a lease(.|\n)*one.succeeded=false&cancel=true");
}

}  // namespace
}  // namespace breakeven::test

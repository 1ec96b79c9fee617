#include <fmt/core.h>

#include <csignal>

#include "connectors/common/program.hpp"
#include "tests/connectors/script.hpp"

namespace breakeven::test {

using OperatorsCommand = Scripted;

TEST_F(OperatorsCommand, ItRunsWithNoShellAndNoSecret) {
  environment["WEBHOOK_URL"] = "hook-secret";
  const std::string log = folder.file("log");
  runner.platform =
      CommandPlatform{{"sh", "-c", R"((echo "$1"; env) >"$0")", log, "$HOME; n={count}"}};
  answer<Done>(SetCount{address(), 4});
  EXPECT_THAT(read_file(log), testing::StartsWith("$HOME; n=4\n"));
  EXPECT_THAT(read_file(log), HasSubstr("PATH="));
  EXPECT_THAT(read_file(log), Not(HasSubstr("secret")));
  EXPECT_THAT(describe(SetCount{address(), 4}), testing::EndsWith(R"("$HOME; n=4"])"));

  may_send = [] { return false; };
  EXPECT_EQ(failure(SetCount{address(), 5}).fault, Fault::withheld);
  EXPECT_THAT(read_file(log), HasSubstr("n=4"));
}

TEST_F(OperatorsCommand, OnlyAWholeNumberIsACount) {
  runner.platform = CommandPlatform{.get = {"echo", "3"}};
  EXPECT_EQ(poll().desired, 3);
  for (const char* output : {"", "NaN", "-1", "2.5", "3 replicas"}) {
    runner.platform = CommandPlatform{.get = {"echo", output}};
    EXPECT_EQ(failure(PollRunner{address()}).fault, Fault::malformed) << output;
  }
}

TEST_F(OperatorsCommand, AFailureSaysWhy) {
  runner.platform =
      CommandPlatform{{"sh", "-c", "echo quota >&2; exit 3"}, {folder.file("missing")}};
  EXPECT_EQ(failure(SetCount{address(), 4}).message, "sh exited with status 3: quota");
  EXPECT_THAT(failure(PollRunner{address()}).message, HasSubstr("No such file"));
}

TEST_F(OperatorsCommand, OneThatHangsOrFloodsIsKilled) {
  const std::string flood = "echo $$ >\"$0\"; head -c 70000 /dev/zero; exec sleep 60";
  runner.platform = CommandPlatform{{"sh", "-c", flood, folder.file("pid")}};
  EXPECT_EQ(failure(SetCount{address(), 4}).fault, Fault::unknown_outcome);
  EXPECT_FALSE(
      std::filesystem::exists("/proc/" + std::to_string(std::stoi(read_file(folder.file("pid"))))));

  Outcome<connectors::ProgramOutput> output = connectors::ProgramOutput{};
  connectors::run_blocking(50ms, [&](const connectors::Call& call) {
    return connectors::into(output, connectors::run_program(call, {"sleep", "60"}));
  });
  EXPECT_FALSE(output);
}

using AdviceOnly = Scripted;

TEST_F(AdviceOnly, ItKnowsNoCountAndSendsNothing) {
  EXPECT_EQ(poll().desired, std::nullopt);
  answer<Done>(SetCount{address(), 6});
  EXPECT_EQ(describe(SetCount{address(), 6}), "set the instance count to 6 by hand");
  EXPECT_THAT(server.seen(), IsEmpty());
}

class ScriptedKubernetes : public Scripted {
 protected:
  ScriptedKubernetes() {
    runner.platform =
        KubernetesPlatform{"etl", "runner", server.url(), folder.write("token", "one")};
    server.on("/scale", text_reply(R"({"spec":{},"status":{"selector":"app=runner"}})"));
    server.on("/pods", text_reply(R"({"items":[]})"));
  }

  static std::string pod(const char* name, const char* phase, const char* metadata) {
    return fmt::format(R"({{"metadata":{{"name":"{}",{}}},"status":{{"phase":"{}"}}}})", name,
                       metadata, phase);
  }
};

TEST_F(ScriptedKubernetes, NoReplicasIsZeroAndTheTokenIsReadEachTime) {
  EXPECT_EQ(poll().desired, 0);
  folder.write("token", "two");
  poll();
  EXPECT_EQ(server.seen().back().header("authorization"), "Bearer two");
}

TEST_F(ScriptedKubernetes, PodsArePagedAndTwoRevisionsAreARollout) {
  server.on("labelSelector=app%3Drunner",
            text_reply(R"({"metadata":{"continue":"a/b"},"items":[)" +
                       pod("old", "Running", R"("labels":{"pod-template-hash":"1"})") + "," +
                       pod("evicted", "Failed", R"("labels":{})") + "]}"));
  server.on(
      "continue=a%2Fb",
      text_reply(R"({"items":[)" + pod("new", "Pending", R"("labels":{"pod-template-hash":"2"})") +
                 "," + pod("going", "Running", R"("deletionTimestamp":"2026")") + "]}"));
  const RunnerReading reading = poll();
  ASSERT_THAT(reading.instances, SizeIs(3));
  EXPECT_TRUE(reading.deploying);
  EXPECT_TRUE(reading.instances[2].stopping);
}

TEST_F(ScriptedKubernetes, ABadReplyIsNoReading) {
  const std::vector<std::pair<ServerResponse, Fault>> cases{
      {text_reply(""), Fault::malformed},
      {text_reply("{}"), Fault::malformed},
      {text_reply(R"({"spec":{"replicas":"NaN"},"status":{"selector":"a"}})"), Fault::malformed},
      {slow_down, Fault::throttled},
      {text_reply("", 401), Fault::unauthorized},
      {text_reply("", 403), Fault::denied}};
  for (const char* path : {"/pods", "/scale"}) {
    for (const auto& [reply, fault] : cases) {
      server.on(path, reply);
      EXPECT_EQ(failure(PollRunner{address()}).fault, fault) << path << reply.body;
    }
  }
}

}  // namespace breakeven::test

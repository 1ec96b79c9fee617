#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "tests/cli/client/exec_fixture.hpp"

namespace breakeven::test {
namespace {

// The command prints a line for each signal. USR2 is the test's marker: signals are passed on in
// order, so once it shows, any second copy of an earlier one has shown too.
class ExecSignals : public Exec {
 protected:
  Words counting_job(Words prefix = {}) {
    const Words command = exec({"-q"}, {"sh", "-c", R"(
      for name in HUP INT QUIT USR1 USR2 TERM; do trap "echo $name" $name; done
      echo started
      until [ -e "$0" ]; do (trap '' HUP USR1 TERM; exec sleep 0.05) & wait $!; done; exit 9)",
                                        folder.file("go")});
    prefix.insert(prefix.begin(), {"env", "--default-signal"});
    prefix.insert(prefix.end(), command.begin(), command.end());
    return prefix;
  }

  // What the command has printed since the last call.
  std::string seen(const Child& job) {
    const auto news = [&] { return job.out().substr(read_); };
    EXPECT_TRUE(wait_until([&] { return !news().empty(); }, 10s));
    // The first marker may share the wrapper's batch with the signal under test.
    for (const std::string markers : {"USR2\n", "USR2\nUSR2\n"}) {
      job.signal(SIGUSR2);
      EXPECT_TRUE(wait_until([&] { return news().ends_with(markers); }, 10s)) << news();
    }
    const std::string text = news();
    read_ += text.size();
    return text.substr(0, text.find("USR2\nUSR2\n"));
  }

  void finish(Child& job) {
    folder.write("go", "");
    EXPECT_EQ(job.wait(), 9);
  }

 private:
  std::size_t read_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Both, ExecSignals, testing::Bool(), name_of_wrapper);

TEST_P(ExecSignals, EachArrivesOnceHoweverItIsSent) {
  Child job(counting_job(), api.variables());
  ASSERT_EQ(seen(job), "started\n");
  for (const auto& [signal, line] :
       {std::pair{SIGINT, "INT\n"}, {SIGTERM, "TERM\n"}, {SIGHUP, "HUP\n"}, {SIGUSR1, "USR1\n"}}) {
    kill(-job.pid(), signal);
    EXPECT_EQ(seen(job), line) << "to the group";
    kill(job.pid(), signal);
    EXPECT_EQ(seen(job), line) << "to the wrapper";
  }
  // Stopped meanwhile, since on a busy host this test could be descheduled between the two.
  kill(-job.pid(), SIGSTOP);
  kill(job.pid(), SIGTERM);
  kill(-job.pid(), SIGTERM);
  kill(-job.pid(), SIGCONT);
  EXPECT_EQ(seen(job), "TERM\n") << "as timeout does";

  // While the group is stopped, so that the two are sure to arrive together.
  for (const int signal : {SIGSTOP, SIGHUP, SIGTERM, SIGCONT}) kill(-job.pid(), signal);
  EXPECT_THAT(seen(job), testing::AnyOf("HUP\nTERM\n", "TERM\nHUP\n")) << "two at once";

  std::istringstream children(read_file(fmt::format("/proc/{0}/task/{0}/children", job.pid())));
  kill(-job.pid(), SIGSTOP);
  kill(job.pid(), SIGTERM);
  for (int child = 0; children >> child;) kill(child, SIGTERM);
  kill(-job.pid(), SIGCONT);
  EXPECT_EQ(seen(job), "TERM\n") << "to each process, as systemd does";

  const std::size_t renewals = api.requests("PUT").size();
  EXPECT_TRUE(wait_until([&] { return api.requests("PUT").size() > renewals; }, 10s));
  finish(job);
}

TEST_P(ExecSignals, CtrlCArrivesOnce) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_EQ(unlockpt(terminal), 0);
  // Only a process that leads no group can start a session and keep its id, so the wrapper is a
  // child of this shell, which passes the marker on.
  Child job(counting_job({"sh", "-c", R"(
      env --default-signal setsid --ctty "$@" <"$0" & wrapper=$!
      trap 'kill -s USR2 $wrapper' USR2
      until wait $wrapper; status=$?; [ $status -le 128 ]; do :; done; exit $status)",
                          ptsname(terminal)}),
            api.variables());
  EXPECT_EQ(seen(job), "started\n");
  for (int press = 0; press < 2; ++press) {
    EXPECT_EQ(write(terminal, "\3", 1), 1);
    EXPECT_EQ(seen(job), "INT\n");
  }
  finish(job);
  close(terminal);
}

// So the terminal, Ctrl-Z and a SIGKILL to the group all reach it.
TEST_P(ExecSignals, TheCommandStaysInTheCallersGroup) {
  Child job(exec({}, {"cut", "-d", " ", "-f", "5", "/proc/self/stat"}), api.variables());
  EXPECT_EQ(job.wait(), 0);
  EXPECT_EQ(job.out(), fmt::format("{}\n", job.pid()));
}

TEST_P(ExecSignals, ACommandThatLeftTheGroupStillGetsItsSignal) {
  Words command = waiting_job("trap 'exit 9' TERM");
  command.insert(command.begin(), "setsid");
  Child job(exec({}, command), api.variables());
  EXPECT_TRUE(has_started(job));
  kill(-job.pid(), SIGTERM);
  EXPECT_EQ(job.wait(10s), 9);
  folder.write("go", "");
}

TEST_P(ExecSignals, TheStatusOfACommandThatTheGroupsSignalKilledIsKept) {
  Child job(exec({}, {"sh", "-c", "echo started; exec sleep 60"}), api.variables());
  ASSERT_TRUE(has_started(job));
  kill(-job.pid(), SIGTERM);
  EXPECT_EQ(job.wait(10s), 128 + SIGTERM);
  EXPECT_THAT(release(), testing::EndsWith("succeeded=false"));
}

}  // namespace
}  // namespace breakeven::test

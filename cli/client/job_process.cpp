#include "cli/client/job_process.hpp"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <iostream>

#include "cli/terminal.hpp"

namespace breakeven::client {
namespace {

constexpr int signalled_status = 128;

// Blocks the signals to pass on, and returns a descriptor that delivers them. Unlike a handler,
// it tells who sent each, and leaves the child with the dispositions that this process was given.
int open_signal_descriptor(sigset_t& inherited_mask) {
  sigset_t watched;
  sigemptyset(&watched);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&watched, signal);
  }
  // An ignored SIGCHLD would discard the exit status.
  std::signal(SIGCHLD, SIG_DFL);
  sigaddset(&watched, SIGCHLD);
  sigset_t blocked = watched;
  sigaddset(&blocked, SIGPIPE);
  sigprocmask(SIG_BLOCK, &blocked, &inherited_mask);
  return signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK);
}

}  // namespace

void warn_job(const std::string& message) {
  std::cerr << "breakeven: " + printable(message) + "\n";
}

JobProcess::JobProcess(boost::asio::io_context& io, std::function<void(JobEnd)> ended)
    : ended_(std::move(ended)), signals_(io, open_signal_descriptor(inherited_mask_)) {
  unsetenv("BREAKEVEN_TOKEN");
  watch();
}

void JobProcess::start(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  const std::string failure = "breakeven: Cannot run " + printable(command.front());

  // Not posix_spawnp, which refuses a script that has no #! line.
  child_ = fork();
  if (child_ == 0) {
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    execvp(words.front(), words.data());
    const bool missing = errno == ENOENT;
    std::perror(failure.c_str());
    _exit(missing ? 127 : 126);
  }
  if (child_ > 0) return;
  child_ = 0;
  std::perror(failure.c_str());
  ended_({.status = 126});
}

void JobProcess::watch() {
  signals_.async_wait(boost::asio::posix::descriptor_base::wait_read,
                      [this](boost::system::error_code cancelled) {
                        if (cancelled) return;
                        watch();
                        signalfd_siginfo info{};
                        while (read(signals_.native_handle(), &info, sizeof info) > 0) {
                          receive(static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL);
                        }
                      });
}

void JobProcess::receive(int signal, bool from_terminal) {
  if (signal == SIGCHLD) {
    int how = 0;
    if (child_ == 0 || waitpid(child_, &how, WNOHANG) != child_) return;
    child_ = 0;
    ended_(WIFEXITED(how) ? JobEnd{WEXITSTATUS(how)}
                          : JobEnd{signalled_status + WTERMSIG(how), WTERMSIG(how)});
  } else if (child_ == 0) {
    if (signal != SIGWINCH) ended_({signalled_status + signal, signal});
  } else if (!from_terminal || signal == SIGHUP) {
    // The terminal sends Ctrl-C to the child too, and a second one would cut its clean-up short.
    kill(child_, signal);
  }
}

}  // namespace breakeven::client

#include "cli/client/signal_witness.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "config/files.hpp"

namespace breakeven::client {
namespace {

[[noreturn]] void answer_until_closed(int socket, std::size_t command_line_bytes) {
  // Under the wrapper's name, `pkill breakeven` would look like a signal to the group.
  constexpr const char* name = "signal-witness";
  prctl(PR_SET_NAME, name);
  if (command_line_bytes > 0) std::strncpy(program_invocation_name, name, command_line_bytes - 1);
  // It must keep no pipe of the job's open.
  dup2(socket, 0);
  closefrom(1);
  for (int signal = 0; read(0, &signal, sizeof signal) > 0;) {
    const pid_t sender = take_pending(signal);
    send(0, &sender, sizeof sender, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

pid_t take_pending(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  siginfo_t info{};
  const timespec no_wait{};
  return sigtimedwait(&only, &info, &no_wait) == signal ? info.si_pid : -1;
}

SignalWitness::SignalWitness() {
  const auto command_line = config::read_file("/proc/self/cmdline");
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  pid_ = fork();
  if (pid_ == 0) answer_until_closed(ends[1], command_line ? command_line->size() : 0);
  close(ends[1]);
  socket_ = ends[0];
}

SignalWitness::~SignalWitness() {
  close(socket_);
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool SignalWitness::got(int signal, pid_t sender) const {
  if (pid_ < 0) return false;
  kill(pid_, SIGCONT);  // The group may have been stopped, and only the wrapper continued.
  pid_t seen = -1;
  return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         read(socket_, &seen, sizeof seen) > 0 && seen == sender;
}

}  // namespace breakeven::client

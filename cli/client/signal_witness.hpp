#pragma once

#include <sys/types.h>

namespace breakeven::client {

// An idle process beside the command, which nobody signals by its id. So a signal that it gets was
// sent to the whole process group or cgroup, and the command has got it too. The kernel gives the
// receiver no other way to tell.
class SignalWitness {
 public:
  // The signals to ask about must already be blocked.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;
  ~SignalWitness();

  // Whether it has had that signal from that sender since it was last asked about the signal.
  [[nodiscard]] bool got(int signal, pid_t sender) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

// Takes a blocked signal if it is pending. Returns its sender (0 for a terminal), or else -1.
pid_t take_pending(int signal);

}  // namespace breakeven::client

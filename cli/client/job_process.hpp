#pragma once

#include <sys/types.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <csignal>
#include <functional>
#include <string>
#include <vector>

namespace breakeven::client {

struct JobEnd {
  int status = 0;  // As a shell gives it: 128 plus the signal, or 126 or 127 if it cannot start.
  int signal = 0;
};

// The one child of `exec`, and the signals meant for it. Make it before any thread starts.
class JobProcess {
 public:
  // `ended` is called when the child ends, and for a signal that comes while there is no child.
  JobProcess(boost::asio::io_context& io, std::function<void(JobEnd)> ended);

  void start(std::vector<std::string> command);

 private:
  void watch();
  void receive(int signal, bool from_terminal);

  std::function<void(JobEnd)> ended_;
  sigset_t inherited_mask_{};
  boost::asio::posix::stream_descriptor signals_;
  pid_t child_ = 0;
};

// Tells the job's log, on stderr.
void warn_job(const std::string& message);

}  // namespace breakeven::client

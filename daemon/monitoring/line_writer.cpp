#include "daemon/monitoring/line_writer.hpp"

#include <poll.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

namespace breakeven::logging {
namespace {

// Not stdio, whose lock a stalled write would hold against the flush at exit.
bool write_whole(int descriptor, std::string_view text) {
  while (!text.empty()) {
    if (const ssize_t written = ::write(descriptor, text.data(), text.size()); written > 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (written < 0 && errno == EAGAIN) {
      pollfd writable{.fd = descriptor, .events = POLLOUT};
      ::poll(&writable, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

struct LineWriter::Buffer {
  void drain(int descriptor, const OnCaughtUp& on_caught_up) {
    std::int64_t reported = 0;
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [this] { return closed || !lines.empty(); });
      if (closed) return;
      const std::string& line = lines.front();
      lock.unlock();
      const bool written = write_whole(descriptor, line);
      lock.lock();
      if (!written) ++dropped;
      if (written && lines.size() == 1 && dropped > reported && !closed) {
        const std::int64_t unreported = dropped - reported;
        reported = dropped;
        lock.unlock();
        on_caught_up(unreported);
        lock.lock();
      }
      free_bytes += line.size();
      lines.pop_front();
      if (lines.empty()) changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> lines;  // The first stays until it is written.
  std::size_t free_bytes = 0;
  std::int64_t dropped = 0;
  bool closed = false;
};

LineWriter::LineWriter(int descriptor, std::size_t buffer_bytes, OnCaughtUp on_caught_up)
    : buffer_(std::make_shared<Buffer>()) {
  buffer_->free_bytes = buffer_bytes;
  // The thread inherits this mask, so it takes no signal meant for the process, and a pipe with no
  // reader only fails its write.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(&Buffer::drain, buffer_, descriptor, std::move(on_caught_up)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

LineWriter::~LineWriter() {
  const std::scoped_lock lock(buffer_->mutex);
  buffer_->closed = true;
  buffer_->changed.notify_all();
}

void LineWriter::write(std::string line) {
  line += '\n';
  const std::scoped_lock lock(buffer_->mutex);
  if (line.size() > buffer_->free_bytes) {
    ++buffer_->dropped;
    return;
  }
  buffer_->free_bytes -= line.size();
  buffer_->lines.push_back(std::move(line));
  buffer_->changed.notify_all();
}

bool LineWriter::flush(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(buffer_->mutex);
  return buffer_->changed.wait_until(lock, deadline, [this] { return buffer_->lines.empty(); });
}

std::int64_t LineWriter::dropped() const {
  const std::scoped_lock lock(buffer_->mutex);
  return buffer_->dropped;
}

}  // namespace breakeven::logging

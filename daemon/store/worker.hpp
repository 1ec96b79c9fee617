#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

namespace breakeven::store {

using RealTime = std::chrono::steady_clock::time_point;

// A thread for calls that block.
class Worker {
 public:
  // `pass` runs after each group of tasks, and returns when it wants to run again.
  using Pass = std::function<RealTime()>;

  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { stop(); }

  void start(Pass pass);
  void post(std::function<void()> task);
  // Finishes what was posted. A database that hangs cannot be interrupted, so after a few seconds
  // this ends the process instead.
  void stop();

 private:
  void run(const Pass& pass);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::function<void()>> tasks_;
  bool stopping_ = false;
  std::future<void> thread_;
};

}  // namespace breakeven::store

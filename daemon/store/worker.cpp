#include "daemon/store/worker.hpp"

#include <cstdlib>
#include <utility>

#include "daemon/monitoring/log.hpp"

namespace breakeven::store {

void Worker::start(Pass pass) {
  thread_ =
      std::async(std::launch::async, [this, pass = std::move(pass)]() noexcept { run(pass); });
}

void Worker::post(std::function<void()> task) {
  {
    const std::scoped_lock lock(mutex_);
    if (stopping_) return;
    tasks_.push_back(std::move(task));
  }
  changed_.notify_one();
}

void Worker::stop() {
  if (!thread_.valid()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.wait_for(8s) != std::future_status::ready) {
    logging::error("the store does not answer; exiting without it");
    logging::flush();
    std::_Exit(1);
  }
  thread_.get();
}

void Worker::run(const Pass& pass) {
  RealTime due;
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, due, [this] { return stopping_ || !tasks_.empty(); });
    const auto tasks = std::exchange(tasks_, {});
    last = stopping_;
    lock.unlock();
    for (const auto& task : tasks) task();
    due = pass();
  }
}

}  // namespace breakeven::store

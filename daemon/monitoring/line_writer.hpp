#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace breakeven::logging {

// Writes lines to a descriptor on a thread of its own, so that a reader who stalls blocks no
// caller. A line is dropped and counted if the buffer is full or its write fails.
class LineWriter {
 public:
  // Runs on the writer's thread once it has caught up, with the number dropped since the last call.
  using OnCaughtUp = std::function<void(std::int64_t dropped)>;

  LineWriter(int descriptor, std::size_t buffer_bytes, OnCaughtUp on_caught_up);
  LineWriter(const LineWriter&) = delete;
  LineWriter& operator=(const LineWriter&) = delete;
  // Does not wait for the thread, whose write may never return.
  ~LineWriter();

  void write(std::string line);
  // Waits until nothing is buffered. False if `deadline` comes first.
  bool flush(std::chrono::steady_clock::time_point deadline);
  [[nodiscard]] std::int64_t dropped() const;

 private:
  struct Buffer;
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace breakeven::logging

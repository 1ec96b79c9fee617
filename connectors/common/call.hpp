#pragma once

// Boost 1.81's awaitable.hpp needs this first.
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "connectors/backend.hpp"
#include "connectors/http/client.hpp"

// The connectors are coroutines on one thread. g++ 12 frees twice an aggregate, lambda or braced
// list that is built inside a co_await expression, so each is named first.

namespace breakeven::connectors {

template <class T>
using Async = boost::asio::awaitable<T>;
template <class T>
using Fallible = Async<Outcome<T>>;

enum class Effect : std::uint8_t {
  read,
  write,
  slow_write  // Sent as promptly as a write, but its reply may take as long as the request allows.
};

// What has become of the writes that a command has sent.
struct WriteTrace {
  bool accepted = false;    // One was answered with a 2xx.
  bool unanswered = false;  // One timed out, lost its reply or got a 5xx, so it may have landed.
};

struct Waiter;
struct Wiring;

// Lets coroutines wait for something that happens once.
class Latch {
 public:
  void open();
  [[nodiscard]] bool is_open() const { return open_; }

 private:
  friend class Call;
  bool open_ = false;
  std::vector<std::weak_ptr<Waiter>> waiters_;
};

// One command's way to the outside. Nothing that it waits for can outlast its deadline.
class Call {
 public:
  // The same command, with a deadline that is `limit` away at most.
  [[nodiscard]] Call within(Duration limit) const;
  [[nodiscard]] Duration remaining() const;
  [[nodiscard]] Now now() const;
  [[nodiscard]] const Environment& environment() const;

  [[nodiscard]] Async<void> sleep(Duration span) const;
  [[nodiscard]] Async<void> wait(Latch& latch) const;
  [[nodiscard]] Async<void> all(std::vector<Async<void>> steps) const;
  [[nodiscard]] Fallible<http::ClientReply> send(http::ClientRequest request,
                                                 Effect effect = Effect::read) const;

  // Why no write may start now, if none may.
  [[nodiscard]] std::optional<Failure> write_refusal() const;
  [[nodiscard]] const WriteTrace& writes() const { return *writes_; }

 private:
  friend class Runtime;
  Call(std::shared_ptr<Wiring> wiring, Duration limit);

  std::shared_ptr<Wiring> wiring_;
  std::chrono::steady_clock::time_point deadline_;
  std::shared_ptr<WriteTrace> writes_ = std::make_shared<WriteTrace>();
};

// Runs calls on an event loop. When it ends, they all run out of time.
class Runtime {
 public:
  Runtime(boost::asio::io_context& io, BackendOptions options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  using Work = std::function<Async<void>(const Call&)>;
  // Keeps `work` until it has ended, then calls `done`, unless the runtime has ended first.
  void start(Duration limit, Work work, std::function<void(std::exception_ptr)> done);

 private:
  std::shared_ptr<Wiring> wiring_;
};

// For commands that have no event loop of their own.
void run_blocking(Duration limit, Runtime::Work work, BackendOptions options = {});

// Runs `step` and keeps its result, for Call::all.
template <class T, class Result>
Async<void> into(Result& result, Async<T> step) {
  result = co_await std::move(step);
}

// For a step that fails after an earlier part of the same write was accepted.
Failure unknown_if_accepted(const Call& call, Failure failure);

Failure out_of_time();
Now real_now();

}  // namespace breakeven::connectors

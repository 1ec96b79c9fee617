#include "connectors/common/call.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <unordered_set>

namespace breakeven::connectors {

using RealClock = std::chrono::steady_clock;

struct Wiring {
  boost::asio::io_context& io;
  BackendOptions options;
  std::unique_ptr<http::Client> client;  // Null once the runtime has ended.
  std::unordered_set<Waiter*> waiters;
};

struct Waiter {
  Waiter(std::shared_ptr<Wiring> shared, RealClock::time_point deadline)
      : wiring(std::move(shared)), timer(wiring->io, deadline) {
    wiring->waiters.insert(this);
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter() { wiring->waiters.erase(this); }

  std::shared_ptr<Wiring> wiring;
  boost::asio::steady_timer timer;
};

struct Exchange {
  void end(Outcome<http::ClientReply> outcome) {
    reply = std::move(outcome);
    ended.open();
  }

  Latch ended;
  Outcome<http::ClientReply> reply = Failure{Fault::unknown_outcome, "no reply came in time"};
};

namespace {

Async<void> until_expired_or_cancelled(boost::asio::steady_timer& timer) {
  boost::system::error_code cancelled;
  auto token = boost::asio::redirect_error(boost::asio::use_awaitable, cancelled);
  co_await timer.async_wait(token);
}

void spawn(boost::asio::io_context& io, Async<void> step,
           std::function<void(std::exception_ptr)> done) {
  boost::asio::co_spawn(io, std::move(step), std::move(done));
}

bool is_unanswered(const Outcome<http::ClientReply>& reply) {
  if (reply) return reply->status == 408 || reply->status >= 500;
  return reply.error().fault == Fault::unknown_outcome || reply.error().fault == Fault::malformed;
}

}  // namespace

void Latch::open() {
  open_ = true;
  for (const auto& weak : std::exchange(waiters_, {})) {
    if (const auto waiter = weak.lock()) waiter->timer.cancel();
  }
}

Call::Call(std::shared_ptr<Wiring> wiring, Duration limit)
    : wiring_(std::move(wiring)), deadline_(RealClock::now() + limit) {}

Call Call::within(Duration limit) const {
  Call narrower = *this;
  narrower.deadline_ = std::min(deadline_, RealClock::now() + limit);
  return narrower;
}

Duration Call::remaining() const {
  if (!wiring_->client) return {};
  return std::max(std::chrono::ceil<Duration>(deadline_ - RealClock::now()), Duration{});
}

Now Call::now() const { return wiring_->options.clock ? wiring_->options.clock() : real_now(); }

const Environment& Call::environment() const { return wiring_->options.environment; }

Async<void> Call::sleep(Duration span) const {
  const Call until = within(span);
  Latch never_opened;
  co_await until.wait(never_opened);
}

Async<void> Call::wait(Latch& latch) const {
  if (latch.is_open() || !wiring_->client) co_return;
  const auto waiter = std::make_shared<Waiter>(wiring_, deadline_);
  latch.waiters_.push_back(waiter);
  co_await until_expired_or_cancelled(waiter->timer);
}

// The steps refer to the caller's variables, so this waits for each, deadline or not.
Async<void> Call::all(std::vector<Async<void>> steps) const {
  boost::asio::steady_timer finished(wiring_->io, RealClock::time_point::max());
  std::size_t left = steps.size();
  std::exception_ptr thrown;
  for (Async<void>& step : steps) {
    spawn(wiring_->io, std::move(step), [&](const std::exception_ptr& error) {
      if (error) thrown = error;
      if (--left == 0) finished.cancel();
    });
  }
  if (left > 0) co_await until_expired_or_cancelled(finished);
  if (thrown) std::rethrow_exception(thrown);
}

std::optional<Failure> Call::write_refusal() const {
  if (wiring_->client && wiring_->options.may_send()) return std::nullopt;
  return Failure{Fault::withheld, "not sent, because this host no longer leads"};
}

Fallible<http::ClientReply> Call::send(http::ClientRequest request, Effect effect) const {
  if (effect != Effect::read) {
    if (auto refusal = write_refusal()) co_return *refusal;
    Duration& limited = effect == Effect::write ? request.timeout : request.connect_timeout;
    limited = std::min(limited, write_attempt_limit);
  }
  request.timeout = std::min(request.timeout, remaining());
  if (request.timeout == Duration::zero()) co_return out_of_time();

  const auto exchange = std::make_shared<Exchange>();
  wiring_->client->send(std::move(request), std::bind_front(&Exchange::end, exchange));
  co_await wait(exchange->ended);
  if (effect != Effect::read) {
    writes_->accepted |= exchange->reply && exchange->reply->ok();
    writes_->unanswered |= is_unanswered(exchange->reply);
  }
  co_return std::move(exchange->reply);
}

Runtime::Runtime(boost::asio::io_context& io, BackendOptions options)
    : wiring_(new Wiring{io, std::move(options), std::make_unique<http::Client>(io)}) {}

Runtime::~Runtime() {
  wiring_->client.reset();
  wiring_->options.clock = nullptr;  // It may refer to the owner, which is ending too.
  for (Waiter* waiter : wiring_->waiters) waiter->timer.cancel();
}

void Runtime::start(Duration limit, Work work, std::function<void(std::exception_ptr)> done) {
  const auto held = std::make_shared<std::pair<Call, Work>>(Call(wiring_, limit), std::move(work));
  // Posted, since co_spawn would start it inside this call when the loop is running.
  boost::asio::post(wiring_->io, [held, done = std::move(done)] {
    spawn(held->first.wiring_->io, held->second(held->first),
          [held, done](const std::exception_ptr& error) {
            if (held->first.wiring_->client) done(error);
          });
  });
}

void run_blocking(Duration limit, Runtime::Work work, BackendOptions options) {
  boost::asio::io_context io;
  Runtime runtime(io, std::move(options));
  runtime.start(limit, std::move(work), [&](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
    io.stop();
  });
  io.run();
}

Failure unknown_if_accepted(const Call& call, Failure failure) {
  if (call.writes().accepted) failure.fault = Fault::unknown_outcome;
  return failure;
}

Failure out_of_time() { return {Fault::unreachable, "no reply came in time"}; }

Now real_now() {
  return {std::chrono::floor<Duration>(RealClock::now()),
          std::chrono::floor<Duration>(std::chrono::system_clock::now())};
}

}  // namespace breakeven::connectors

#include "cli/client/leased_run.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>

#include "cli/client/api.hpp"
#include "cli/client/job_process.hpp"
#include "cli/client/reply.hpp"
#include "connectors/json/write.hpp"

namespace breakeven::client {
namespace {

constexpr Duration lease_retry_wait = 5s;
constexpr Duration release_patience = 5s;

// One lease, which asks for itself and renews itself until it is refused or released.
class HeldLease {
 public:
  HeldLease(boost::asio::io_context& io, Api& api, const LeasedRun& run, boost::json::object terms)
      : api_(api), run_(run), terms_(std::move(terms)), timer_(io) {
    ask();
  }

  [[nodiscard]] bool answered() const { return granted_ || failing_; }
  [[nodiscard]] bool granted() const { return granted_; }

  void stop_waiting() {
    if (!answered()) fail("No answer in " + describe_duration(run_.patience) + ".");
    whole_run_ = granted_;
  }

  // Also for a request that got no answer, since it may have arrived.
  void release(bool succeeded, const std::function<void()>& done) {
    if (std::exchange(ended_, true)) return done();
    ApiRequest call = release_call(Node(terms_)["id"].text(), succeeded && whole_run_);
    call.timeout = release_patience / std::ssize(run_.endpoint.urls);
    api_.send(std::move(call), [this, done](const ApiResult& result) {
      if (!result && granted_ && result.error().status != 404) {
        say(result.error().message + " The lease will expire by itself.");
      }
      done();
    });
  }

 private:
  void say(const std::string& message) const {
    warn_job(Node(terms_)["target"].text() + ": " + message);
  }

  void fail(const std::string& problem) {
    if (std::exchange(failing_, true)) return;
    say(problem + (granted_      ? " The lease was not renewed; the job goes on."
                   : run_.strict ? " With --strict, the command is not run."
                                 : " Running without a lease."));
  }

  void ask() {
    ApiRequest call{"POST", "/v1/leases", to_json(terms_), run_.patience};
    if (granted_)
      call = {"PUT", lease_path(Node(terms_)["id"].text()), "", std::min<Duration>(interval_, 10s)};
    api_.send(std::move(call), [this](const ApiResult& result) {
      if (!ended_) receive(result);
    });
  }

  void receive(const ApiResult& result) {
    if (!result) {
      fail(result.error().message);
      ended_ = !result.error().is_passing();
      if (!ended_) ask_again(std::min(interval_, lease_retry_wait));
      return;
    }
    const Node receipt(*result);
    if (!granted_) {
      interval_ = std::max<Duration>(receipt["ttl_seconds"].seconds() / 3, 200ms);
      if (!run_.quiet || !receipt["ready"]) say(receipt["sentence"].text());
    }
    granted_ = true;
    failing_ = false;
    ask_again(interval_);
  }

  void ask_again(Duration wait) {
    timer_.expires_after(wait);
    timer_.async_wait([this](boost::system::error_code cancelled) {
      if (!cancelled && !ended_) ask();
    });
  }

  Api& api_;
  const LeasedRun& run_;
  boost::json::value terms_;
  boost::asio::steady_timer timer_;
  Duration interval_ = lease_retry_wait;
  bool granted_ = false;
  bool failing_ = false;
  bool ended_ = false;
  bool whole_run_ = false;  // A lease that began after its job must not teach a run time.
};

void run_until(boost::asio::io_context& io, const std::function<bool()>& done, Duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!done() && io.run_one_until(deadline) > 0) {
  }
}

// A shell ends a loop on Ctrl-C only if its child died of it.
void die_of_interrupt() {
  sigset_t interrupt;
  sigemptyset(&interrupt);
  sigaddset(&interrupt, SIGINT);
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  std::raise(SIGINT);
}

}  // namespace

int run_leased(const LeasedRun& run) {
  boost::asio::io_context io;
  std::optional<JobEnd> end;
  JobProcess job(io, [&](JobEnd ended) { end = end.value_or(ended); });
  Api api(io, run.endpoint);
  std::list<HeldLease> leases;
  for (const boost::json::object& terms : run.leases) leases.emplace_back(io, api, run, terms);

  run_until(
      io, [&] { return end || std::ranges::all_of(leases, &HeldLease::answered); }, run.patience);
  bool succeeded = false;
  if (!end) {
    std::ranges::for_each(leases, &HeldLease::stop_waiting);
    if (run.strict && !std::ranges::all_of(leases, &HeldLease::granted)) {
      end = {.status = cli::exit_failure};
    } else {
      job.start(run.command);
      while (!end) io.run_one();
      succeeded = end->signal == 0 && std::ranges::count(run.ok_statuses, end->status) > 0;
    }
  }

  std::size_t released = 0;
  for (HeldLease& lease : leases) lease.release(succeeded, [&] { ++released; });
  run_until(io, [&] { return released == leases.size(); }, release_patience + 1s);
  if (end->signal == SIGINT) die_of_interrupt();
  return end->status;
}

}  // namespace breakeven::client

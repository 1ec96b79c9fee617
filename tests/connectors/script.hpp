#pragma once

#include <gmock/gmock.h>

#include <boost/json/value.hpp>
#include <deque>
#include <mutex>

#include "connectors/backend.hpp"
#include "connectors/http/server.hpp"
#include "tests/support/support.hpp"

namespace breakeven::test {

using http::ServerRequest;
using http::ServerResponse;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

ServerResponse json_reply(const boost::json::value& body, int status = 200);
ServerResponse text_reply(std::string body, int status = 200);
inline const ServerResponse hang_up{ServerResponse::hang_up};
inline const ServerResponse silence{-1};
// Asks for a longer wait than any command has.
inline const ServerResponse slow_down{429, {{"Retry-After", "600"}}};

boost::json::value body_of(const ServerRequest& request);

// A loopback server with scripted replies. A pattern is any part of "METHOD TARGET OPERATION BODY",
// and the latest pattern that matches wins.
class Script {
 public:
  explicit Script(http::ServerOptions options = {});

  // The replies are given in turn, and the last one from then on.
  void on(std::string pattern, std::deque<ServerResponse> replies);
  void on(std::string pattern, ServerResponse reply) {
    on(std::move(pattern), std::deque{std::move(reply)});
  }
  void compute(std::string pattern, std::function<ServerResponse(const ServerRequest&)> reply);

  std::vector<ServerRequest> seen(std::string_view pattern = "");
  [[nodiscard]] std::string url() const { return server_->url(); }
  [[nodiscard]] int port() const { return server_->port(); }

 private:
  void serve(ServerRequest request, http::Respond respond);

  std::mutex mutex_;
  std::vector<std::pair<std::string, std::function<ServerResponse(const ServerRequest&)>>> routes_;
  std::vector<ServerRequest> seen_;
  std::vector<http::Respond> unanswered_;
  std::unique_ptr<http::Server> server_;
};

// A backend on a virtual clock, whose every service is `server`.
class Scripted : public testing::Test {
 protected:
  Scripted();
  ~Scripted() override;

  // Made at its first use, from the members below.
  Backend& backend();
  void restart() { backend_.reset(); }
  boost::asio::io_context& io() { return *io_; }
  void run_until(const std::function<bool()>& condition);

  std::vector<Answer> ask_all(std::vector<Command> commands);
  Answer ask(Action action) { return ask_all({{1, "etl", std::move(action)}}).front(); }
  Failure failure(Action action) { return as<Failure>(ask(std::move(action))); }
  template <class T>
  T answer(Action action) {
    return as<T>(ask(std::move(action)));
  }
  template <class T>
  static T as(const Answer& answer) {
    if (const T* wanted = std::get_if<T>(&answer)) return *wanted;
    const auto* failure = std::get_if<Failure>(&answer);
    throw std::runtime_error(failure != nullptr ? failure->message : "another kind of answer");
  }

  [[nodiscard]] Address address() const { return std::make_shared<RunnerAddress>(runner); }
  RunnerReading poll(bool confirm_pause = false) {
    return answer<RunnerReading>(PollRunner{address(), confirm_pause});
  }
  [[nodiscard]] double epoch(Duration ago = {}) const {
    return to_seconds((now.wall - ago).time_since_epoch());
  }

  Script server;
  TempFolder folder;
  Accounts accounts;
  Environment environment;
  RunnerAddress runner{AdvicePlatform{}};
  Now now{SteadyTime(1h), std::chrono::sys_days(std::chrono::year{2026} / 3 / 2) + 12h};
  Duration tick{};  // Passes each time that the clock is read.
  std::function<bool()> may_send = [] { return true; };

 private:
  std::unique_ptr<boost::asio::io_context> io_;
  std::unique_ptr<Backend> backend_;
};

}  // namespace breakeven::test

#include "tests/connectors/script.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/json/parse.hpp>

#include "connectors/json/write.hpp"

namespace breakeven::test {
namespace {

bool matches(const ServerRequest& request, std::string_view pattern) {
  const std::string text = request.method + " " + request.target + " " +
                           std::string(request.header("x-amz-target")) + " " + request.body;
  return text.find(pattern) != std::string::npos;
}

}  // namespace

ServerResponse json_reply(const boost::json::value& body, int status) {
  return text_reply(to_json(body), status);
}

ServerResponse text_reply(std::string body, int status) { return {status, {}, std::move(body)}; }

boost::json::value body_of(const ServerRequest& request) {
  return boost::json::parse(request.body);
}

Script::Script(http::ServerOptions options)
    : server_(std::move(
          *http::Server::start(std::move(options), std::bind_front(&Script::serve, this)))) {}

void Script::on(std::string pattern, std::deque<ServerResponse> replies) {
  compute(std::move(pattern), [replies = std::move(replies)](const ServerRequest&) mutable {
    ServerResponse reply = replies.front();
    if (replies.size() > 1) replies.pop_front();
    return reply;
  });
}

void Script::compute(std::string pattern,
                     std::function<ServerResponse(const ServerRequest&)> reply) {
  const std::scoped_lock lock(mutex_);
  routes_.emplace(routes_.begin(), std::move(pattern), std::move(reply));
}

std::vector<ServerRequest> Script::seen(std::string_view pattern) {
  const std::scoped_lock lock(mutex_);
  std::vector<ServerRequest> requests = seen_;
  std::erase_if(requests, [&](const ServerRequest& request) { return !matches(request, pattern); });
  return requests;
}

void Script::serve(ServerRequest request, http::Respond respond) {
  const std::scoped_lock lock(mutex_);
  const auto route = std::ranges::find_if(
      routes_, [&](const auto& entry) { return matches(request, entry.first); });
  ServerResponse reply = route == routes_.end() ? ServerResponse{404} : route->second(request);
  seen_.push_back(std::move(request));
  if (reply.status == silence.status) {
    unanswered_.push_back(std::move(respond));
  } else {
    respond(std::move(reply));
  }
}

Scripted::Scripted() : io_(std::make_unique<boost::asio::io_context>()) {
  accounts.snowflake = {.account = "acme-prod",
                        .user = "breakeven",
                        .role = "scaler",
                        .url = server.url(),
                        .token = {.value = Secret("snowflake-secret")}};
  environment = {{"HOME", folder.path()},
                 {"PATH", variable(process_environment(), "PATH")},
                 {"AWS_EC2_METADATA_DISABLED", "true"},
                 {"AWS_ENDPOINT_URL", server.url()},
                 {"AWS_REGION", "eu-west-1"},
                 {"AWS_ACCESS_KEY_ID", "KEYID"},
                 {"AWS_SECRET_ACCESS_KEY", "aws-secret"}};
}

Scripted::~Scripted() = default;

Backend& Scripted::backend() {
  if (backend_) return *backend_;
  backend_ =
      std::make_unique<Backend>(*io_, accounts,
                                BackendOptions{[this] { return may_send(); },
                                               [this] { return now = now + tick; }, environment});
  return *backend_;
}

void Scripted::run_until(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("it never happened");
    io_->restart();
    io_->run_one_for(10ms);
  }
}

std::vector<Answer> Scripted::ask_all(std::vector<Command> commands) {
  std::vector<Answer> answers(commands.size());
  std::size_t left = commands.size();
  for (std::size_t index = 0; index < commands.size(); ++index) {
    commands[index].id = index;
    backend().execute(std::move(commands[index]), [&](Result result) {
      answers.at(result.id) = std::move(result.answer);
      --left;
    });
  }
  run_until([&] { return left == 0; });
  return answers;
}

}  // namespace breakeven::test

#pragma once

#include <gmock/gmock.h>

#include <mutex>

#include "connectors/http/server.hpp"
#include "tests/support/support.hpp"

namespace breakeven::test {

// A server on loopback that answers as a test tells it to, and remembers what it was asked.
class ScriptedApi {
 public:
  static constexpr int silence = -1;
  using Script = std::function<http::ServerResponse(const http::ServerRequest&)>;

  explicit ScriptedApi(Script script) : script_(std::move(script)) {
    server_ = std::move(*http::Server::start(
        {}, [this](const http::ServerRequest& request, const http::Respond& respond) {
          const std::lock_guard lock(mutex_);
          http::ServerResponse response = script_(request);
          requests_.push_back(request);
          if (response.status == silence) return unanswered_.push_back(respond);
          respond(std::move(response));
        }));
  }

  [[nodiscard]] std::string url() const { return server_->url(); }

  std::vector<http::ServerRequest> requests(const std::string& method) {
    const std::lock_guard lock(mutex_);
    auto matching = requests_;
    std::erase_if(matching, [&](const auto& request) { return request.method != method; });
    return matching;
  }

  [[nodiscard]] Variables variables() const {
    return {{"BREAKEVEN_URL", url()}, {"BREAKEVEN_TOKEN", "the-token"}};
  }

 private:
  Script script_;
  std::mutex mutex_;
  std::vector<http::ServerRequest> requests_;
  std::vector<http::Respond> unanswered_;
  std::unique_ptr<http::Server> server_;
};

inline std::vector<std::string> breakeven_with(std::vector<std::string> words) {
  words.insert(words.begin(), BREAKEVEN_PROGRAM);
  return words;
}

inline std::string source_file(const std::string& path) {
  return std::string(std::getenv("BREAKEVEN_SOURCE_DIR")) + "/" + path;
}

inline std::string closed_url() { return "http://127.0.0.1:" + std::to_string(free_port()); }

}  // namespace breakeven::test

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "connectors/http/server.hpp"
#include "daemon/loop/control.hpp"

namespace breakeven::api {

// Serves reads of the whole fleet from one recent snapshot, so that any number of them cost the
// control loop about as much as one. A caller always sees a change that it was told of.
// It lives on the server's thread.
class FleetCache {
 public:
  using Post = std::function<void(std::function<void()>, Duration)>;
  using Render = std::function<http::ServerResponse(const Snapshot&)>;

  FleetCache(Control& control, Post post) : control_(control), post_(std::move(post)) {}

  // Requests with the same key share one rendering.
  void serve(std::string key, Render render, http::Respond respond);

 private:
  struct Reader {
    std::uint64_t version = 0;
    std::string key;
    Render render;
    http::Respond respond;
  };

  void refresh();
  void receive(Snapshot snapshot, Clock::Real::time_point asked);
  void answer(const Reader& reader);

  Control& control_;
  Post post_;
  std::optional<Snapshot> snapshot_;
  std::uint64_t serial_ = 0;
  std::map<std::string, http::ServerResponse> rendered_;
  std::vector<Reader> waiting_;
  bool refreshing_ = false;
  Clock::Real::time_point rest_until_;
};

}  // namespace breakeven::api

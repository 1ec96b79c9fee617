#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "controllers/engine/engine.hpp"

namespace breakeven {

// Requests on their way to the engine, and those that it has yet to answer.
class RequestQueue {
 public:
  using Callback = std::function<void(const Reply&)>;

  void add(Request request, Callback done);
  [[nodiscard]] bool has_waiting() const { return !urgent_.empty() || !ordinary_.empty(); }
  // Moves operators' requests first, and few enough that a flood cannot make a step long.
  void move_some_into(std::vector<Event>& events);
  void answer(const Reply& reply);
  void refuse_all(const std::string& why);

 private:
  std::deque<Request> urgent_;
  std::deque<Request> ordinary_;
  std::map<RequestId, Callback> callers_;
  RequestId last_id_ = 0;
};

}  // namespace breakeven

#include "daemon/loop/request_queue.hpp"

#include <utility>

namespace breakeven {

void RequestQueue::add(Request request, Callback done) {
  request.id = ++last_id_;
  callers_.emplace(request.id, std::move(done));
  (request.caller.is_operator ? urgent_ : ordinary_).push_back(std::move(request));
}

void RequestQueue::move_some_into(std::vector<Event>& events) {
  constexpr int most_of_each = 16;
  for (auto* queue : {&urgent_, &ordinary_}) {
    for (int moved = 0; moved < most_of_each && !queue->empty(); ++moved, queue->pop_front()) {
      events.emplace_back(std::move(queue->front()));
    }
  }
}

void RequestQueue::answer(const Reply& reply) {
  if (const auto caller = callers_.extract(reply.id)) caller.mapped()(reply);
}

void RequestQueue::refuse_all(const std::string& why) {
  urgent_.clear();
  ordinary_.clear();
  const Refusal refusal{Refusal::Kind::unavailable,
                        why + " The request may or may not have taken effect; send it again."};
  for (const auto& [id, done] : std::exchange(callers_, {})) done({id, refusal});
}

}  // namespace breakeven

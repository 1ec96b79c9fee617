#include "daemon/loop/reporter.hpp"

#include <map>

#include "connectors/backend.hpp"
#include "daemon/monitoring/log.hpp"

namespace breakeven {

void Reporter::report(const Output& output, WallTime now) {
  std::map<std::string_view, const Decision*> reasons;
  for (const Command& intent : output.intents) reasons[intent.target] = nullptr;
  for (const Decision& decision : output.decisions) {
    if (const auto found = reasons.find(decision.target); found != reasons.end())
      found->second = &decision;
  }
  // An intent's reason goes to stdout with it, and so not to the log as well.
  std::vector<Decision> rest;
  for (const Decision& decision : output.decisions) {
    const auto found = reasons.find(decision.target);
    found != reasons.end() && found->second == &decision ? on_decision_(decision)
                                                         : rest.push_back(decision);
  }
  if (output.batch == 0) {
    tell(rest);
  } else if (!rest.empty()) {
    held_.emplace_back(output.batch, std::move(rest));
  }
  for (const Command& intent : output.intents) {
    if (const Decision* why = std::exchange(reasons[intent.target], nullptr)) {
      logging::intent(now, intent.target, why->reason + "  " + sentence_of(*why));
    }
    logging::intent(now, intent.target, describe(intent.action));
  }
}

void Reporter::sent(const Command& write, WallTime now) {
  logging::sent(now, write.target, describe(write.action));
}

void Reporter::stored(BatchId batch) {
  for (; !held_.empty() && held_.front().first <= batch; held_.pop_front()) {
    tell(held_.front().second);
  }
}

void Reporter::tell(const std::vector<Decision>& decisions) {
  for (const Decision& decision : decisions) {
    logging::decision(decision);
    on_decision_(decision);
  }
}

}  // namespace breakeven

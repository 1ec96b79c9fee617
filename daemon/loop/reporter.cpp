#include "daemon/loop/reporter.hpp"

#include <map>

#include "connectors/backend.hpp"
#include "daemon/monitoring/log.hpp"

namespace breakeven {

void Reporter::report(const Output& output, WallTime now) {
  if (output.decisions.empty() && output.intents.empty()) return;
  held_.push_back({output.batch, now, output.decisions, output.intents});
  stored(0);
}

void Reporter::sent(const Command& write, WallTime now) {
  logging::sent(now, write.target, describe(write.action));
}

void Reporter::stored(BatchId batch) {
  for (; !held_.empty() && held_.front().batch <= batch; held_.pop_front()) write(held_.front());
}

void Reporter::write(const Report& report) const {
  // An intent's reason is its target's last decision. It goes to stdout, and not to the log too.
  std::map<std::string_view, const Decision*> reasons;
  for (const Command& intent : report.intents) reasons[intent.target] = nullptr;
  for (const Decision& decision : report.decisions) {
    if (reasons.contains(decision.target)) reasons[decision.target] = &decision;
  }
  for (const Decision& decision : report.decisions) {
    const auto reason = reasons.find(decision.target);
    if (reason == reasons.end() || reason->second != &decision) logging::decision(decision);
    on_decision_(decision);
  }
  for (const Command& intent : report.intents) {
    if (const Decision* why = std::exchange(reasons[intent.target], nullptr)) {
      logging::intent(report.at, intent.target, why->reason + "  " + sentence_of(*why));
    }
    logging::intent(report.at, intent.target, describe(intent.action));
  }
}

}  // namespace breakeven

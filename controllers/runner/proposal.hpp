#pragma once

#include <algorithm>
#include <cmath>

#include "core/decision.hpp"
#include "core/settings.hpp"

namespace breakeven::runner {

// A count that one policy asks for.
struct Proposal {
  int count = 0;
  Why why;
};

inline int instances_for(double tasks, const RunnerSettings& settings) {
  return static_cast<int>(std::ceil(std::clamp(tasks / settings.tasks_per_instance, 0.0, 1e6)));
}

// A change of count, with the sentence and the numbers of its cause.
inline Why because(const Reason& change, int from, int to, const Why& cause) {
  Why why{&change, cause.facts};
  why.facts.push_back({"from", from});
  why.facts.push_back({"to", to});
  why.facts.push_back(
      {"cause", sentence_of({.reason = std::string(cause.reason->code), .facts = cause.facts})});
  return why;
}

}  // namespace breakeven::runner

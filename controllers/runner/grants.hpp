#pragma once

#include "controllers/runner/situation.hpp"
#include "controllers/target/leases.hpp"

namespace breakeven::runner {

// Grants the leases that wait, and marks those whose `reserved` instances have become ready. An
// instance takes minutes to start, so a caller waits only until it has been asked for.
void grant_leases(Tick& tick, Leases& leases, Journal& journal, const Situation& situation,
                  int reserved);

}  // namespace breakeven::runner

#pragma once

#include <string>

#include "analysis/advice/advice.hpp"
#include "analysis/replay/replay.hpp"

namespace breakeven::analysis {

// One page that needs no other file. `replay` may be null; if not, it must have timelines.
std::string report_html(const QueryHistory& history, const Replay* replay, const Advice& advice);

}  // namespace breakeven::analysis

#include "controllers/runner/arbiter.hpp"

#include "core/reasons/runner.hpp"

namespace breakeven::runner {
namespace {

// The most that anything needs, inside the limits.
Proposal<int> largest_need(const Proposals& proposals) {
  const Proposal<int>* most = &proposals.minimum;
  for (const Proposal<int>& floor : proposals.floors) {
    if (floor.value > most->value) most = &floor;
  }
  if (most->value <= proposals.maximum) return *most;
  return {proposals.maximum,
          {&reason::count_at_maximum, {{"needed", most->value}, {"count", proposals.maximum}}}};
}

Choice strongest(const Proposals& proposals) {
  const auto outright = [](const Proposal<int>& winner, Source source) {
    return Choice{winner, source, winner.value};
  };
  if (proposals.undo) return outright(*proposals.undo, Source::undo);
  if (proposals.pinned) return outright(*proposals.pinned, Source::pinned);
  if (proposals.zeroed) return outright(*proposals.zeroed, Source::zeroed);
  if (proposals.rest) return outright(*proposals.rest, Source::rest);
  const Proposal<int> need = largest_need(proposals);
  if (proposals.yielded) return {*proposals.yielded, Source::other_writer, need.value};
  if (proposals.raised && proposals.raised->value > need.value)
    return {*proposals.raised, Source::other_writer, need.value};
  return outright(need, Source::policy);
}

}  // namespace

Choice arbitrate(const Proposals& proposals) {
  Choice choice = strongest(proposals);
  choice.stranded = proposals.stranded && choice.source != Source::zeroed;
  if (choice.stranded && proposals.stranded->value > choice.wanted.value)
    choice.wanted = {proposals.stranded->value, proposals.stranded->why, choice.wanted.authority};
  return choice;
}

}  // namespace breakeven::runner

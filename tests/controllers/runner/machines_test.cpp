#include <gtest/gtest.h>

#include <map>

#include "controllers/runner/pause.hpp"
#include "controllers/runner/scale_in.hpp"

namespace breakeven::runner {
namespace {

// Each pair of a phase and an event that `table` does not list must change nothing.
template <class Machine>
void expect_transitions(typename Machine::Phase last_phase, typename Machine::Event last_event,
                        const std::map<std::pair<typename Machine::Phase, typename Machine::Event>,
                                       typename Machine::Transition>& table) {
  for (int phase = 0; phase <= static_cast<int>(last_phase); ++phase) {
    for (int event = 0; event <= static_cast<int>(last_event); ++event) {
      const std::pair key{static_cast<typename Machine::Phase>(phase),
                          static_cast<typename Machine::Event>(event)};
      const typename Machine::Transition unchanged{key.first};
      EXPECT_EQ(Machine::next(key.first, key.second),
                table.contains(key) ? table.at(key) : unchanged)
          << "phase " << phase << ", event " << event;
    }
  }
}

TEST(ScaleInMachine, HasExactlyTheseTransitions) {
  using P = ScaleIn::Phase;
  using E = ScaleIn::Event;
  using A = ScaleIn::Action;
  std::map<std::pair<P, E>, ScaleIn::Transition> table{
      {{P::idle, E::cut_found}, {P::protecting}},
      {{P::verifying, E::count_sent}, {P::stopping}},
      {{P::stopping, E::victims_stopping}, {P::signalling}},
      {{P::stopping, E::blocked}, {P::idle, A::abandon}},
      {{P::stopping, E::timed_out}, {P::idle, A::put_back}},
      {{P::signalling, E::victims_signalled}, {P::idle}}};
  for (const P phase : {P::protecting, P::closing, P::verifying}) {
    table.insert({{{phase, E::keepers_exposed}, {P::protecting, A::protect}},
                  {{phase, E::victims_open}, {P::closing, A::close}},
                  {{phase, E::victims_closed}, {P::verifying}},
                  {{phase, E::victims_idle}, {P::verifying, A::lower}},
                  {{phase, E::blocked}, {P::idle, A::abandon}},
                  {{phase, E::timed_out}, {P::idle, A::abandon}}});
  }
  expect_transitions<ScaleIn>(P::signalling, E::timed_out, table);
}

TEST(PauseMachine, HasExactlyTheseTransitions) {
  using P = Pause::Phase;
  using E = Pause::Event;
  using A = Pause::Action;
  expect_transitions<Pause>(P::confirming, E::seen_running,
                            {{{P::none, E::sent}, {P::pausing}},
                             {{P::pausing, E::accepted}, {P::held}},
                             {{P::pausing, E::failed}, {P::resume_due}},
                             {{P::pausing, E::withheld}, {P::none}},
                             {{P::held, E::unwanted}, {P::resume_due, A::resume}},
                             {{P::resume_due, E::unwanted}, {P::resume_due, A::resume}},
                             {{P::resume_due, E::sent}, {P::resuming}},
                             {{P::resume_due, E::seen_running}, {P::none}},
                             {{P::resuming, E::accepted}, {P::confirming}},
                             {{P::resuming, E::failed}, {P::resume_due, A::alert}},
                             {{P::resuming, E::withheld}, {P::resume_due, A::alert}},
                             {{P::confirming, E::still_paused}, {P::resume_due, A::resume}},
                             {{P::confirming, E::seen_running}, {P::none}}});
}

}  // namespace
}  // namespace breakeven::runner

#pragma once

#include "controllers/runner/move.hpp"
#include "controllers/runner/pause_quota.hpp"
#include "controllers/runner/stored_state.hpp"
#include "controllers/target/writer.hpp"

namespace breakeven::runner {

// The only part that writes. It makes moves, and does what the scale-in, the pause and protection
// ask for.
class Actuator {
 public:
  Actuator(Writer& writer, Journal& journal, DesiredCount& count, PauseQuota& pause_quota)
      : writer_(writer), journal_(journal), count_(count), pause_quota_(pause_quota) {}

  void restore(const StoredState& stored, Now now);
  // Takes the next step of a scale-in or a pause that is under way.
  void continue_sequences(Tick& tick, const Situation& situation);
  // Call it only while no scale-in is under way.
  void make(Tick& tick, const Situation& situation, const Move& move);
  void on_answer(Tick& tick, const Action& write, const Failure* failure);

  void hurry() { scale_in_.hurry(); }
  void forget_suggestions() { suggestions_ = {}; }

  [[nodiscard]] const ScaleIn& scale_in() const { return scale_in_; }
  [[nodiscard]] const Pause& pause() const { return pause_; }
  [[nodiscard]] const Protection& protection() const { return protection_; }
  [[nodiscard]] const Suggestions& suggestions() const { return suggestions_; }

 private:
  void hold(Tick& tick, const Situation& situation, const Hold& hold);
  void raise(Tick& tick, const Situation& situation, const Raise& raise);
  void advise(Tick& tick, const Situation& situation);
  void begin_scale_in(Tick& tick, const Situation& situation, const Cut& cut);
  void print_scale_in(Tick& tick, const Situation& situation, const Cut& cut);
  void continue_scale_in(Tick& tick, const Situation& situation);
  void put_count_back(Tick& tick, const Situation& situation);
  void log_abandoned(Tick& tick);
  void continue_pause(Tick& tick, const Situation& situation);
  // Returns whether any change is wanted.
  bool protect_busy_instances(Tick& tick, const Situation& situation);
  Admission set_count(Tick& tick, Write write);

  Writer& writer_;
  Journal& journal_;
  DesiredCount& count_;
  PauseQuota& pause_quota_;
  ScaleIn scale_in_;
  Pause pause_;
  Protection protection_;
  Suggestions suggestions_;
  const Reason* pause_alert_ = nullptr;  // The last that was logged for this pause.
};

}  // namespace breakeven::runner

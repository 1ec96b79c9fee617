#include "controllers/target/writer.hpp"

#include <gtest/gtest.h>

namespace breakeven {
namespace {

struct WriterRig {
  WriterRig() {
    gate.on_leadership(true);
    freshness.on_reading(tick.now.steady, 1h);
  }
  Admission write(Authority authority, bool undo = false) {
    return writer.write(tick, {SetCount{}, {}, authority, undo});
  }
  void fail(Fault fault, Duration retry_after) {
    writer.on_answer(tick, Failure{fault, "no", retry_after});
  }

  Gate gate;
  Settings settings;
  std::optional<Override> freeze;
  Tick tick{{}, gate, settings, freeze};
  Journal journal{"T", {}};
  Freshness freshness{{}, 1min};
  Writer writer{"T", journal, freshness};
};

TEST(Writer, FollowsItsTable) {
  using enum Admission;
  struct Case {
    const char* name;
    std::function<void(WriterRig&)> set_up;
    Admission automatic, automatic_undo, person, person_undo, safety;
  };
  for (const Case& one : std::vector<Case>{
           {"all is well", [](WriterRig&) {}, sent, sent, sent, sent, sent},
           {"frozen", [](WriterRig& rig) { rig.writer.set_frozen(true); }, waiting, waiting, sent,
            sent, sent},
           {"a failed poll", [](WriterRig& rig) { rig.freshness.on_failure("down"); }, waiting,
            waiting, sent, sent, sent},
           {"an old reading", [](WriterRig& rig) { rig.tick.now = rig.tick.now + 2h; }, waiting,
            waiting, sent, sent, sent},
           {"dry run", [](WriterRig& rig) { rig.writer.set_dry_run(true); }, printed, sent, printed,
            sent, sent},
           {"store down", [](WriterRig& rig) { rig.gate.on_store_failed(); }, waiting, waiting,
            waiting, sent, sent},
           {"stopping", [](WriterRig& rig) { rig.gate.on_stop(); }, waiting, waiting, waiting,
            waiting, sent},
           {"a write in flight", [](WriterRig& rig) { rig.write(Authority::person); }, waiting,
            waiting, waiting, waiting, waiting},
           {"told to wait ten minutes",
            [](WriterRig& rig) {
              rig.write(Authority::automatic);
              rig.fail(Fault::unknown_outcome, 10min);
            },
            waiting, sent, waiting, sent, sent}}) {
    const auto admission = [&](Authority authority, bool undo) {
      WriterRig rig;
      one.set_up(rig);
      return rig.write(authority, undo);
    };
    EXPECT_EQ(admission(Authority::automatic, false), one.automatic) << one.name;
    EXPECT_EQ(admission(Authority::automatic, true), one.automatic_undo) << one.name;
    EXPECT_EQ(admission(Authority::person, false), one.person) << one.name;
    EXPECT_EQ(admission(Authority::person, true), one.person_undo) << one.name;
    EXPECT_EQ(admission(Authority::safety, false), one.safety) << one.name;
  }
}

TEST(Writer, ShowsAFailureOnlyWhileItsWriteIsWanted) {
  WriterRig rig;
  rig.write(Authority::automatic);
  rig.fail(Fault::denied, 0s);
  rig.writer.withdraw<SetPaused>();
  EXPECT_NE(rig.writer.failure(), nullptr);
  rig.writer.withdraw<SetCount>();
  EXPECT_EQ(rig.writer.failure(), nullptr);
}

}  // namespace
}  // namespace breakeven

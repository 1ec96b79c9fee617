#pragma once

#include <list>
#include <map>
#include <set>
#include <span>
#include <string>

#include "controllers/target/gate.hpp"
#include "controllers/target/lease.hpp"
#include "core/backoff.hpp"
#include "core/status.hpp"

namespace breakeven {

// What one step of the engine lends to a target.
struct Tick {
  Now now;
  Gate& gate;
  const Settings& settings;
  const std::optional<Override>& freeze;  // Of the whole fleet.
};

// What warehouses and runners share: an override, leases, stored records, one write at a time, and
// a standing reason.
class Target {
 public:
  explicit Target(std::string name);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] TargetStatus status(Now now, const std::optional<Override>& freeze) const;

  // Takes this target's stored records, before its first step.
  void load(Tick& tick, std::span<const Record> records);
  void on_result(Tick& tick, const SentCommand& sent, Answer& answer);
  // Ends what has run out, then decides. Returns when to step again.
  SteadyTime step(Tick& tick);

  // A target that has left the config goes to rest, and is then forgotten.
  void set_removed(bool removed) { removed_ = removed; }
  [[nodiscard]] bool removed() const { return removed_; }
  // True once a fresh reading shows resting values, with no pause or protection of ours left.
  [[nodiscard]] virtual bool at_rest() const = 0;
  [[nodiscard]] bool dry_run() const { return dry_run_; }
  // Erases every record, and its override and leases unless they came after `before`.
  void forget(Tick& tick, WallTime before = WallTime::max());

  // `force` allows values outside the configured limits.
  [[nodiscard]] virtual std::optional<Refusal> check(const Pin& pin, bool force) const = 0;
  // Fills in all but the expiry.
  [[nodiscard]] virtual OverrideReceipt price(const Pin& pin) const = 0;
  void set_override(Tick& tick, Override override);
  void clear_override(Tick& tick, const std::string& by);

  [[nodiscard]] const std::list<Lease>& leases() const { return leases_; }
  Lease* find_lease(std::string_view id);
  Lease& add_lease(Tick& tick, Lease lease);
  // Answers `request` now if the lease is granted, else when it is.
  void renew(Tick& tick, Lease& lease, RequestId request, std::optional<Duration> ttl);
  void release(Tick& tick, Lease& lease, bool succeeded);
  void drop_leases(Tick& tick, WallTime before = WallTime::max());
  // Refuses callers who still wait for a grant.
  void abandon_callers(Gate& gate);

 protected:
  // Takes a record that the subclass saved.
  virtual void load_record(Tick& tick, const Record& record) = 0;
  // The answer to any of its commands. A failed write has been journalled and is backing off.
  virtual void on_answer(Tick& tick, const SentCommand& sent, Answer& answer) = 0;
  // Returns when to decide again. It also runs after each answer, request, reload and freeze.
  virtual SteadyTime decide(Tick& tick) = 0;
  // Sets `health`, `age` and `detail`.
  virtual void describe(Now now, TargetStatus& status) const = 0;
  virtual void on_lease_end(Tick& /*tick*/, const Lease& /*lease*/, bool /*succeeded*/) {}

  // What was asked for in a dry run is dropped when the target goes live.
  void set_dry_run(bool dry_run) { dry_run_ = dry_run; }
  // The override's pin; `rest` for a removed target; else empty.
  [[nodiscard]] const Pin& pin() const;
  [[nodiscard]] bool frozen(const Tick& tick) const;
  [[nodiscard]] Why why_frozen(const Tick& tick) const;
  [[nodiscard]] Why why_overridden() const;

  void save(Tick& tick, std::string kind, std::string key, Fields fields);
  void erase(Tick& tick, std::string kind, std::string key);
  // Journals something that happened, and leaves the standing reason alone.
  void note(Tick& tick, const Why& why) const;
  // Sets the standing reason, and journals it if it differs from the last hold.
  void hold(Tick& tick, Why why);
  // Sets the standing reason to one that is journalled already, or needs no entry.
  void stand(Tick& tick, Why why);
  void read(Tick& tick, Action action) const;
  // Once sent or printed, `why` is journalled and stands; give none for a write that needs no
  // entry. Whatever is saved in the same turn is stored before the write leaves.
  Admission write(Tick& tick, Action action, Authority authority, Why why);

  [[nodiscard]] const Reason* last_hold() const { return held_; }
  [[nodiscard]] bool writing() const { return writing_; }
  // True while writes back off after failures that have been reported.
  [[nodiscard]] bool write_blocked(Now now) const {
    return write_trouble_ && now.steady < paces_.at(troubled_kind_).backoff.until();
  }
  // A reading asked for before this time may not show our last write.
  [[nodiscard]] SteadyTime settled_at() const { return settled_at_; }

  std::list<Lease>& held_leases() { return leases_; }
  void save_lease(Tick& tick, const Lease& lease);
  // Answers its caller with `lease.why`, which must be set, and starts its TTL.
  void grant(Tick& tick, Lease& lease, bool ready);
  // Grants it as not ready, giving the standing reason as the cause.
  void give_up(Tick& tick, Lease& lease);
  void end_lease(Tick& tick, Lease& lease, bool succeeded);

 private:
  void settle_write(Tick& tick, std::size_t kind, const Answer& answer);
  SteadyTime expire_override(Tick& tick);
  SteadyTime expire_leases(Tick& tick);
  void drop_override(Tick& tick);
  [[nodiscard]] Decision decision(WallTime at, const Why& why) const;
  [[nodiscard]] Reply receipt(Now now, const Lease& lease, RequestId request) const;

  std::string name_;
  bool dry_run_ = false;
  bool removed_ = false;
  std::optional<Override> override_;
  bool override_is_dry_ = false;
  WallTime override_set_;
  std::list<Lease> leases_;
  std::set<std::pair<std::string, std::string>> saved_;
  Why standing_;
  const Reason* held_ = nullptr;
  WallTime standing_since_;
  bool writing_ = false;
  SteadyTime settled_at_ = long_ago;
  // Each kind of write backs off by itself, so that a refused count cannot hold up a resume.
  struct Pace {
    Backoff backoff{2s, 2min};
  };
  std::map<std::size_t, Pace> paces_;  // By the Action's index.
  std::size_t troubled_kind_ = 0;
  std::optional<Why> write_trouble_;
  SteadyTime trouble_until_ = long_ago;
};

// "size Large, count 6", for a sentence.
std::string describe_pin(const Pin& pin);

}  // namespace breakeven

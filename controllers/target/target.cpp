#include "controllers/target/target.hpp"

#include "core/fields.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {
namespace {

struct StoredOverride {
  Override override;
  bool dry_run = false;
  WallTime set;

  static void fields(auto& self, auto& field) {
    field("override", self.override);
    field("dry_run", self.dry_run);
    field("set", self.set);
  }
};

// These need a person, so they are reported the first time.
bool is_lasting(Fault fault) {
  return fault == Fault::denied || fault == Fault::rejected || fault == Fault::not_found ||
         fault == Fault::blocked_by_monitor;
}

}  // namespace

std::string describe_pin(const Pin& pin) {
  std::string text;
  const auto add = [&](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (pin.size) add("size " + std::string(name_of(*pin.size)));
  if (pin.min_clusters) add("at least " + std::to_string(*pin.min_clusters) + " clusters");
  if (pin.max_clusters) add("at most " + std::to_string(*pin.max_clusters) + " clusters");
  if (pin.count) add("count " + std::to_string(*pin.count));
  if (pin.freeze) add("a freeze");
  if (pin.rest) add("resting values");
  return text;
}

Target::Target(std::string name) : name_(std::move(name)), standing_{&reason::starting} {}

TargetStatus Target::status(Now now, const std::optional<Override>& freeze) const {
  TargetStatus status{.name = name_,
                      .dry_run = dry_run_,
                      .frozen = freeze || pin().freeze,
                      .decision = decision(standing_since_, standing_),
                      .override = override_};
  describe(now, status);
  if (write_trouble_ && now.steady < trouble_until_) {
    status.health = Health::failing;
    status.decision = decision(now.wall_at(settled_at_), *write_trouble_);
  }
  for (const Lease& lease : leases_) {
    const SteadyTime expires = lease.granted ? lease.expires : now.steady + lease.terms.ttl;
    status.leases.push_back({lease.id, name_, lease.owner, lease.terms, lease.taken,
                             now.wall_at(expires), lease.ready,
                             decision(lease.taken, lease.why.reason ? lease.why : standing_)});
  }
  return status;
}

void Target::load(Tick& tick, std::span<const Record> records) {
  standing_since_ = tick.now.wall;
  for (const Record& record : records) {
    saved_.emplace(record.kind, record.key);
    if (record.kind == "override") {
      const auto stored = from_fields<StoredOverride>(*record.fields);
      override_ = stored.override;
      override_is_dry_ = stored.dry_run;
      override_set_ = stored.set;
    } else if (record.kind == "lease") {
      // Its holder could not renew while no one led, so it gets one TTL of grace.
      Lease& lease = leases_.emplace_back(from_fields<Lease>(*record.fields));
      lease.began = std::min(tick.now.steady, tick.now.steady_at(lease.taken));
      lease.asked = tick.now.steady;
      lease.expires = tick.now.steady + lease.terms.ttl;
      if (lease.granted) lease.why = {&reason::lease_resumed, {{"job", lease.terms.job}}};
    } else {
      load_record(tick, record);
    }
  }
  leases_.sort([](const Lease& a, const Lease& b) { return a.taken < b.taken; });
}

void Target::on_result(Tick& tick, const SentCommand& sent, Answer& answer) {
  if (is_write(sent.command.action)) settle_write(tick, sent.command.action.index(), answer);
  on_answer(tick, sent, answer);
}

SteadyTime Target::step(Tick& tick) {
  SteadyTime wake = expire_override(tick);
  expire_leases(tick);
  wake = std::min(wake, decide(tick));
  // Deciding may have granted a lease, which starts its TTL.
  wake = std::min(wake, expire_leases(tick));
  for (const auto& [kind, pace] : paces_) {
    if (pace.backoff.until() > tick.now.steady) wake = std::min(wake, pace.backoff.until());
  }
  return wake;
}

void Target::forget(Tick& tick, WallTime before) {
  drop_leases(tick, before);
  if (override_set_ < before) drop_override(tick);
  for (const auto& [kind, key] : std::set(saved_)) {
    if (kind != "lease" && kind != "override") erase(tick, kind, key);
  }
}

void Target::set_override(Tick& tick, Override override) {
  note(tick, {&reason::override_set,
              {{"by", override.by},
               {"what", describe_pin(override.pin)},
               {"duration", override.expires - tick.now.wall},
               {"note", override.reason}}});
  save(tick, "override", "", to_fields(StoredOverride{override, dry_run_, tick.now.wall}));
  override_ = std::move(override);
  override_is_dry_ = dry_run_;
  override_set_ = tick.now.wall;
  for (auto& [kind, pace] : paces_) pace.backoff.hurry();
}

void Target::clear_override(Tick& tick, const std::string& by) {
  if (!override_) return;
  note(tick, {&reason::override_cleared, {{"by", by}}});
  drop_override(tick);
}

SteadyTime Target::expire_override(Tick& tick) {
  if (override_ && override_is_dry_ && !dry_run_) drop_override(tick);
  if (!override_) return never;
  // The wall clock can jump, so look at it again soon.
  if (tick.now.wall < override_->expires)
    return std::min(tick.now.steady_at(override_->expires), tick.now.steady + 1min);
  note(tick, {&reason::override_expired, {{"by", override_->by}}});
  drop_override(tick);
  return never;
}

void Target::drop_override(Tick& tick) {
  override_.reset();
  erase(tick, "override", "");
}

const Pin& Target::pin() const {
  static const Pin none;
  static const Pin rest{.rest = true};
  if (removed_) return rest;
  return override_ ? override_->pin : none;
}

bool Target::frozen(const Tick& tick) const { return tick.freeze || pin().freeze; }

Why Target::why_frozen(const Tick& tick) const {
  const Override& freeze = tick.freeze ? *tick.freeze : *override_;
  return {&reason::frozen, {{"by", freeze.by}, {"until", freeze.expires}, {"note", freeze.reason}}};
}

Why Target::why_overridden() const {
  if (removed_ || !override_) return {&reason::target_leaving};
  return {&reason::overridden,
          {{"by", override_->by},
           {"what", describe_pin(override_->pin)},
           {"until", override_->expires},
           {"note", override_->reason}}};
}

void Target::save(Tick& tick, std::string kind, std::string key, Fields fields) {
  saved_.emplace(kind, key);
  tick.gate.store({.kind = std::move(kind),
                   .target = name_,
                   .key = std::move(key),
                   .fields = std::move(fields)});
}

void Target::erase(Tick& tick, std::string kind, std::string key) {
  if (saved_.erase({kind, key}) > 0) tick.gate.store({std::move(kind), name_, std::move(key)});
}

void Target::note(Tick& tick, const Why& why) const {
  tick.gate.journal(decision(tick.now.wall, why));
}

void Target::hold(Tick& tick, Why why) {
  if (std::exchange(held_, why.reason) != why.reason && why.reason != standing_.reason)
    note(tick, why);
  stand(tick, std::move(why));
}

void Target::stand(Tick& tick, Why why) {
  if (why.reason != standing_.reason) standing_since_ = tick.now.wall;
  standing_ = std::move(why);
}

void Target::read(Tick& tick, Action action) const {
  tick.gate.read(tick.now, name_, std::move(action));
}

Admission Target::write(Tick& tick, Action action, Authority authority, Why why) {
  if (writing_ || tick.now.steady < paces_[action.index()].backoff.until())
    return Admission::waiting;
  const Admission admission =
      tick.gate.write(tick.now, {name_, std::move(action), authority, dry_run_, frozen(tick)});
  writing_ = admission == Admission::sent;
  if ((writing_ || admission == Admission::printed) && why.reason != nullptr) {
    note(tick, why);
    standing_ = std::move(why);
    standing_since_ = tick.now.wall;
  }
  return admission;
}

void Target::settle_write(Tick& tick, std::size_t kind, const Answer& answer) {
  Backoff& backoff = paces_[kind].backoff;
  writing_ = false;
  settled_at_ = tick.now.steady;
  const auto* failure = std::get_if<Failure>(&answer);
  if (failure == nullptr || failure->fault == Fault::already_suspended) {
    backoff.succeed();
    if (kind == troubled_kind_) write_trouble_.reset();
    return;
  }
  if (failure->fault == Fault::withheld) {
    backoff.fail(tick.now.steady, *failure);
    return;
  }
  Failure paced = *failure;
  if (is_lasting(failure->fault))
    paced.retry_after = std::max<Duration>(paced.retry_after.value_or(0s), 1min);
  const Duration wait = backoff.fail(tick.now.steady, paced);
  const bool alarming = is_lasting(failure->fault) || backoff.failures() >= 3;
  Why why{alarming ? &reason::write_failed : &reason::write_retried,
          {{"problem", failure->message}, {"retry", wait}}};
  if (failure->fault == Fault::blocked_by_monitor) why.reason = &reason::monitor_blocked;
  if (!write_trouble_ || tick.now.steady >= trouble_until_) note(tick, why);
  if (!alarming) return;
  write_trouble_ = std::move(why);
  troubled_kind_ = kind;
  // If the change is no longer wanted, no success will come to clear this.
  trouble_until_ = backoff.until() + 10min;
}

Decision Target::decision(WallTime at, const Why& why) const {
  return {at, name_, std::string(why.reason->code), why.facts};
}

}  // namespace breakeven

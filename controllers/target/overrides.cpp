#include "controllers/target/overrides.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/fields.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {
namespace {

void for_each_pin_setting(const auto& use) {
  use(&Pin::size);
  use(&Pin::min_clusters);
  use(&Pin::max_clusters);
  use(&Pin::count);
  use(&Pin::freeze);
  use(&Pin::rest);
}

Pin with(Pin pin, const Pin& added) {
  for_each_pin_setting([&](auto setting) {
    if (added.*setting) pin.*setting = added.*setting;
  });
  return pin;
}

Pin without(Pin pin, const Pin& taken) {
  for_each_pin_setting([&](auto setting) {
    if (taken.*setting) pin.*setting = {};
  });
  return pin;
}

Pin part_of(const Pin& pin, OverridePart part) {
  switch (part) {
    case OverridePart::size:
      return {.size = pin.size};
    case OverridePart::clusters:
      return {.min_clusters = pin.min_clusters, .max_clusters = pin.max_clusters};
    case OverridePart::count:
      return {.count = pin.count};
    case OverridePart::freeze:
      break;
  }
  return {.freeze = pin.freeze};
}

}  // namespace

void Overrides::load(const Record& record) {
  auto entry = from_fields<Entry>(*record.fields);
  entry.key = record.key;
  const auto later = std::ranges::upper_bound(entries_, entry.set, {}, &Entry::set);
  entries_.insert(later, std::move(entry));
  merge_pins();
}

void Overrides::set(Tick& tick, Override override, bool dry_run) {
  journal_.log(tick, {&reason::override_set,
                      {{"by", override.by},
                       {"what", describe_pin(override.pin)},
                       {"duration", override.expires - tick.now.wall},
                       {"note", override.reason}}});
  revise(tick, [&](const Entry& entry) { return without(entry.override.pin, override.pin); });
  int number = 1;
  while (std::ranges::count(entries_, std::to_string(number), &Entry::key) > 0) ++number;
  const Entry& entry = entries_.emplace_back(
      Entry{std::move(override), dry_run, tick.now.wall, std::to_string(number)});
  records_.save(tick, std::string(record_kind), entry.key, to_fields(entry));
  merge_pins();
}

void Overrides::clear(Tick& tick, const std::string& by, std::optional<OverridePart> only) {
  const Pin ended = only ? part_of(pin_, *only) : pin_;
  if (ended == Pin{}) return;
  log_end(tick, reason::override_cleared, by, ended, fmt::format("was cleared by {}", by));
  revise(tick, [&](const Entry& entry) { return without(entry.override.pin, ended); });
}

void Overrides::drop_set_before(Tick& tick, WallTime time) {
  revise(tick, [&](const Entry& entry) { return entry.set < time ? Pin{} : entry.override.pin; });
}

void Overrides::keep_only_holds(Tick& tick) {
  revise(tick, [](const Entry& entry) {
    return Pin{.freeze = entry.override.pin.freeze, .rest = entry.override.pin.rest};
  });
}

void Overrides::limit(Tick& tick, const std::function<Pin(Pin)>& within) {
  revise(tick, [&](const Entry& entry) {
    const Override& override = entry.override;
    const Pin allowed = override.forced ? override.pin : within(override.pin);
    if (allowed == override.pin) return allowed;
    journal_.log(tick, {&reason::override_limited,
                        {{"by", override.by},
                         {"what", describe_pin(override.pin)},
                         {"left", allowed == Pin{} ? "nothing" : describe_pin(allowed)}}});
    return allowed;
  });
}

SteadyTime Overrides::expire(Tick& tick, bool dry_run) {
  if (entries_.empty()) return never;
  // The wall clock can jump, so look at it again soon.
  SteadyTime wake = tick.now.steady + 1min;
  revise(tick, [&](const Entry& entry) {
    const Override& override = entry.override;
    if (entry.dry_run && !dry_run) return Pin{};
    if (tick.now.wall < override.expires) {
      wake = std::min(wake, tick.now.steady_at(override.expires));
      return override.pin;
    }
    log_end(tick, reason::override_expired, override.by, override.pin,
            fmt::format("by {} ran out", override.by));
    return Pin{};
  });
  return wake;
}

Pin Overrides::pin_with(const Pin& added) const { return with(pin_, added); }

bool Overrides::any_live() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) {
    return !entry.dry_run && without(entry.override.pin, {.freeze = true, .rest = true}) != Pin{};
  });
}

std::vector<Override> Overrides::all() const {
  std::vector<Override> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) all.push_back(entry.override);
  return all;
}

std::optional<Override> Overrides::merged() const {
  if (entries_.empty()) return std::nullopt;
  Override merged = entries_.back().override;
  merged.pin = pin_;
  for (const Entry& entry : entries_) {
    merged.expires = std::max(merged.expires, entry.override.expires);
    merged.forced = merged.forced || entry.override.forced;
  }
  return merged;
}

std::vector<Record> Overrides::freeze_records() const {
  std::vector<Record> records;
  for (Entry entry : entries_) {
    if (!entry.override.pin.freeze) continue;
    entry.override.pin = {.freeze = true};
    records.push_back(
        {.kind = std::string(record_kind), .key = entry.key, .fields = to_fields(entry)});
  }
  return records;
}

Why Overrides::why_overridden(const Override& override) {
  return {&reason::overridden,
          {{"by", override.by},
           {"what", describe_pin(override.pin)},
           {"until", override.expires},
           {"note", override.reason}}};
}

void Overrides::log_end(Tick& tick, const Reason& if_last, const std::string& by, const Pin& ended,
                        const std::string& how) {
  pin_ = without(pin_, ended);
  Why why{&if_last, {{"by", by}, {"what", describe_pin(ended)}}};
  if (pin_ != Pin{}) {
    why.reason = &reason::override_part_ended;
    why.facts.insert(why.facts.end(), {{"how", how}, {"left", describe_pin(pin_)}});
  }
  journal_.log(tick, why);
}

void Overrides::revise(Tick& tick, const std::function<Pin(const Entry&)>& revised) {
  for (Entry& entry : entries_) {
    const Pin pin = revised(entry);
    if (std::exchange(entry.override.pin, pin) == pin) continue;
    if (pin == Pin{}) {
      records_.erase(tick, std::string(record_kind), entry.key);
    } else {
      records_.save(tick, std::string(record_kind), entry.key, to_fields(entry));
    }
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.override.pin == Pin{}; });
  merge_pins();
}

void Overrides::merge_pins() {
  pin_ = {};
  for (const Entry& entry : entries_) pin_ = with(pin_, entry.override.pin);
}

}  // namespace breakeven

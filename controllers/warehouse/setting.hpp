#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/size.hpp"
#include "core/time.hpp"

namespace breakeven::warehouse {

constexpr bool exceeds(std::totally_ordered auto a, std::totally_ordered auto b) { return a > b; }
constexpr bool exceeds(CountRange a, CountRange b) { return a.min > b.min || a.max > b.max; }
constexpr bool exceeds(ScalingPolicy a, ScalingPolicy b) {
  return a == ScalingPolicy::standard && b == ScalingPolicy::economy;
}

inline std::string spell(Size size) { return std::string(name_of(size)); }
inline std::string spell(ScalingPolicy policy) { return std::string(name_of(policy)); }
inline std::string spell(CountRange range) {
  return std::to_string(range.min) + "-" + std::to_string(range.max);
}

enum class Outside : std::uint8_t { nothing, noted, increase, decrease, repeated_decrease };

// One setting of a warehouse that others can also write: whose value it has, and how to undo ours.
template <class T>
struct Setting {
  static constexpr Duration increase_stays = 1h;
  static constexpr Duration quarrel_memory = 24h;

  std::optional<T> known;      // Last seen, or last written with success.
  std::optional<T> found;      // What it was before we changed it.
  std::vector<T> unconfirmed;  // Sent with no answer; any of them may still land.
  WallTime last_sent;
  std::optional<WallTime> raised_at;
  std::optional<T> raised_to;
  std::optional<WallTime> corrected_at;
  std::optional<WallTime> yielded_until;

  void intend(T value, WallTime now) {
    if (!found) found = known;
    if (std::ranges::find(unconfirmed, value) == unconfirmed.end()) unconfirmed.push_back(value);
    last_sent = now;
  }

  void confirm(T value) {
    if (raised_to && exceeds(*raised_to, value) && std::erase(unconfirmed, value) > 0)
      end_increase();
    known = value;
    std::erase(unconfirmed, value);
    if (found == value && unconfirmed.empty()) found.reset();
  }

  // `need` is what the daemon wants, if it controls this setting just now.
  Outside observe(T value, std::optional<T> need, WallTime now) {
    if (value == known) return expire(now);
    const std::optional<T> before = known;
    const bool ours = std::ranges::find(unconfirmed, value) != unconfirmed.end();
    confirm(value);
    if (ours || !before) return Outside::noted;
    const bool ends_increase = raised_to.has_value();
    end_increase();
    if (!need || yielded_until) {
      found.reset();
      return Outside::noted;
    }
    if (exceeds(value, *need) && (ends_increase || exceeds(value, *before))) {
      raised_at = now;
      raised_to = value;
      return Outside::increase;
    }
    if (!exceeds(*need, value) || !exceeds(*before, value) || ends_increase) return Outside::noted;
    if (corrected_at && now < *corrected_at + quarrel_memory) {
      yielded_until = now + quarrel_memory;
      found.reset();
      return Outside::repeated_decrease;
    }
    corrected_at = now;
    return Outside::decrease;
  }

  void end_increase() {
    raised_at.reset();
    raised_to.reset();
  }

  void end_quarrel() {
    corrected_at.reset();
    yielded_until.reset();
  }

  static void fields(auto& self, auto& field) {
    field("known", self.known);
    field("found", self.found);
    field("unconfirmed", self.unconfirmed);
    field("last_sent", self.last_sent);
    field("raised_at", self.raised_at);
    field("raised_to", self.raised_to);
    field("corrected_at", self.corrected_at);
    field("yielded_until", self.yielded_until);
  }

 private:
  Outside expire(WallTime now) {
    const bool too_late_to_land = !unconfirmed.empty() && now > last_sent + 10min;
    const bool yield_over = yielded_until && now >= *yielded_until;
    if (too_late_to_land) unconfirmed.clear();
    if (yield_over) end_quarrel();
    return too_late_to_land || yield_over ? Outside::noted : Outside::nothing;
  }
};

}  // namespace breakeven::warehouse

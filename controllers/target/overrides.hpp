#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "controllers/target/journal.hpp"
#include "controllers/target/proposal.hpp"
#include "controllers/target/records.hpp"

namespace breakeven {

// The overrides of one target. They add up: a new one takes over only the settings that it names,
// and each keeps its own author and expiry.
class Overrides {
 public:
  static constexpr std::string_view record_kind = "override";

  Overrides(Records& records, Journal& journal) : records_(records), journal_(journal) {}

  void load(const Record& record);
  void set(Tick& tick, Override override, bool dry_run);
  // Ends all of them, or one part.
  void clear(Tick& tick, const std::string& by, std::optional<OverridePart> only);
  void drop_set_before(Tick& tick, WallTime time);
  // Ends all but a freeze and a restore.
  void keep_only_holds(Tick& tick);
  // Brings each one that was not forced inside the limits that `within` applies.
  void limit(Tick& tick, const std::function<Pin(Pin)>& within);
  // Also drops those from a dry run that has ended. Returns when to call again.
  SteadyTime expire(Tick& tick, bool dry_run);

  // All that they fix.
  [[nodiscard]] const Pin& pin() const { return pin_; }
  // What they would fix with `added` on top.
  [[nodiscard]] Pin pin_with(const Pin& added) const;
  // The one that fixes a setting: holder(&Pin::size). Null if none does.
  [[nodiscard]] const Override* holder(auto Pin::* setting) const {
    for (const Entry& entry : entries_) {
      if (entry.override.pin.*setting) return &entry.override;
    }
    return nullptr;
  }
  template <class T>
  [[nodiscard]] std::optional<Proposal<T>> propose(std::optional<T> Pin::* setting) const {
    const Override* override = holder(setting);
    if (override == nullptr) return std::nullopt;
    return Proposal<T>{*(override->pin.*setting), why_overridden(*override), Authority::person};
  }
  // Whether one that fixes a value was set while the target was live.
  [[nodiscard]] bool any_live() const;

  // Oldest first.
  [[nodiscard]] std::vector<Override> all() const;
  // As one override, with the newest author and the last expiry.
  [[nodiscard]] std::optional<Override> merged() const;

  // What would freeze another target as this one is.
  [[nodiscard]] std::vector<Record> freeze_records() const;

  static Why why_overridden(const Override& override);

 private:
  struct Entry {
    Override override;
    bool dry_run = false;
    WallTime set;
    std::string key;  // Of its record.

    static void fields(auto& self, auto& field) {
      field("override", self.override);
      field("dry_run", self.dry_run);
      field("set", self.set);
    }
  };

  // Gives each entry the pin that `revised` returns, and drops those left with none.
  void revise(Tick& tick, const std::function<Pin(const Entry&)>& revised);
  void log_end(Tick& tick, const Reason& if_last, const std::string& by, const Pin& ended,
               const std::string& how);
  void merge_pins();

  Records& records_;
  Journal& journal_;
  std::vector<Entry> entries_;
  Pin pin_;
};

}  // namespace breakeven

#pragma once

#include <optional>
#include <string>

#include "controllers/target/journal.hpp"
#include "controllers/target/records.hpp"

namespace breakeven {

// Capacity above need, which no person has asked for.
struct Excess {
  std::string what;  // "4X-Large, where Medium would do"
  std::string cost;  // "124.00 credits an hour while it runs"
  std::string cause;
  std::string way_out;
};

// Alerts once an excess has lasted an hour, restarts included.
class StuckWatch {
 public:
  static constexpr std::string_view record_kind = "excess";

  StuckWatch(Records& records, Journal& journal) : records_(records), journal_(journal) {}

  void load(const Record& record, Now now);
  // Call it whenever it is known whether there is one.
  void observe(Tick& tick, const std::optional<Excess>& excess);

  // Null unless it is stuck.
  [[nodiscard]] const Why* why() const { return why_ ? &*why_ : nullptr; }

 private:
  Records& records_;
  Journal& journal_;
  std::optional<SteadyTime> since_;
  bool stored_ = false;
  std::optional<Why> why_;
};

}  // namespace breakeven

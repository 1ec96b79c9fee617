#pragma once

#include <optional>

#include "controllers/target/records.hpp"
#include "controllers/warehouse/observer.hpp"
#include "controllers/warehouse/warehouse_record.hpp"
#include "core/fields.hpp"

namespace breakeven::warehouse {

struct HistoryRecord {
  HistoryPace::Stored pace;
  Measurements::Stored measured;

  static void fields(auto& self, auto& field) {
    field("pace", self.pace);
    field("measured", self.measured);
  }
};

// Stores a warehouse's own record whenever it changes, and its meter on the beat.
class Recorder {
 public:
  static constexpr std::string_view warehouse_kind = "warehouse";
  static constexpr std::string_view meter_kind = "meter";
  static constexpr std::string_view history_kind = "history";

  const WarehouseRecord& load_warehouse(const Fields& fields) {
    return record_.emplace(from_fields<WarehouseRecord>(fields));
  }
  const Meter::Totals& load_meter(const Fields& fields) {
    return totals_ = from_fields<Meter::Totals>(fields);
  }

  static void save_history(Tick& tick, Records& records, const HistoryRecord& record) {
    records.save(tick, std::string(history_kind), "", to_fields(record));
  }
  void save(Tick& tick, Records& records, WarehouseRecord record, const Meter::Totals& totals) {
    if (record != record_) {
      records.save(tick, std::string(warehouse_kind), "", to_fields(record));
      record_ = std::move(record);
    }
    if (totals == totals_ || !(spend_save_due(saved_at_, tick.now.steady) || tick.gate.stopping()))
      return;
    totals_ = totals;
    saved_at_ = tick.now.steady;
    records.save(tick, std::string(meter_kind), "", to_fields(totals));
  }

 private:
  std::optional<WarehouseRecord> record_;
  Meter::Totals totals_;
  SteadyTime saved_at_ = long_ago;
};

}  // namespace breakeven::warehouse

#include "controllers/target/stuck_watch.hpp"

#include "core/fields.hpp"
#include "core/reasons/target.hpp"

namespace breakeven {
namespace {

constexpr Duration stuck_after = 1h;
// Most excesses pass within this time, and are not worth a record.
constexpr Duration worth_storing_after = 5min;

}  // namespace

void StuckWatch::load(const Record& record, Now now) {
  WallTime since;
  stored::Reader{*record.fields}("since", since);
  since_ = std::min(now.steady, now.steady_at(since));
  stored_ = true;
}

void StuckWatch::observe(Tick& tick, const std::optional<Excess>& excess) {
  if (!excess) {
    if (std::exchange(stored_, false)) records_.erase(tick, std::string(record_kind), "");
    since_.reset();
    why_.reset();
    return;
  }
  since_ = since_.value_or(tick.now.steady);
  const Duration lasted = tick.now.steady - *since_;
  if (lasted >= worth_storing_after && !std::exchange(stored_, true)) {
    records_.save(tick, std::string(record_kind), "",
                  {{"since", stored::pack(tick.now.wall_at(*since_))}});
  }
  if (lasted < stuck_after) return;
  const bool is_news = !why_;
  why_ = {&reason::held_above_need,
          {{"duration", lasted},
           {"what", excess->what},
           {"cost", excess->cost},
           {"cause", excess->cause},
           {"way_out", excess->way_out}}};
  if (is_news) journal_.log(tick, *why_);
}

}  // namespace breakeven

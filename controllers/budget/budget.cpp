#include "controllers/budget/budget.hpp"

#include "core/reasons/budget.hpp"

namespace breakeven::budget {
namespace {

int threshold_reached(double share) {
  for (const int percent : {100, 90, 75, 50}) {
    if (share * 100 >= percent) return percent;
  }
  return 0;
}

Restraint restraint_at(double share) {
  if (share >= 0.95) return Restraint::fewer_clusters;
  if (share >= 0.85) return Restraint::economy;
  return share >= 0.75 ? Restraint::no_time_buying : Restraint::none;
}

std::string measures_of(Restraint restraint) {
  if (restraint == Restraint::none) return "no restraint";
  std::string text = "no upsizes that only buy time";
  if (restraint >= Restraint::economy) text += ", the ECONOMY policy";
  if (restraint >= Restraint::fewer_clusters) text += ", half their clusters";
  return text;
}

}  // namespace

std::vector<Why> Budget::review(WallTime now, const BudgetSettings& settings) {
  const Credits quota = settings.credits;
  const Credits spent = spending.spent();
  const auto forecast = spending.forecast(now);
  std::vector<Why> news;
  const auto say = [&](const Reason& reason, Fact fact) {
    news.push_back({&reason,
                    {{"spent", spent},
                     {"quota", quota},
                     {"left", spending.period().end - now},
                     std::move(fact)}});
  };

  // A raised quota brings thresholds back; a small correction of the meter does not.
  percent_told = std::min(percent_told, threshold_reached(spent / quota + 0.05));
  if (const int percent = threshold_reached(spent / quota); percent > percent_told) {
    percent_told = percent;
    say(percent == 100 ? reason::budget_exceeded : reason::budget_threshold, {"percent", percent});
  }
  if (forecast > quota && spent < quota && forecast_told.micros() != quota.micros()) {
    forecast_told = quota;
    say(reason::budget_forecast, {"forecast", *forecast});
  }

  // Shaping lowers the forecast, so it is lifted only with room to spare.
  const Credits safe = quota * (restraint == Restraint::none ? 1 : 0.95);
  const bool on_course = forecast && *forecast < safe;
  const Restraint wanted =
      settings.shape && !on_course ? restraint_at(spent / quota) : Restraint::none;
  if (wanted != restraint) {
    say(wanted > restraint ? reason::budget_tightened : reason::budget_eased,
        {"measures", measures_of(wanted)});
    restraint = wanted;
  }
  return news;
}

void Budget::begin_period() {
  percent_told = 0;
  forecast_told = {};
}

BudgetStatus Budget::status(WallTime now, const BudgetSettings& settings) const {
  return {.name = settings.name,
          .targets = settings.targets,
          .quota = settings.credits,
          .spent = spending.spent(),
          .forecast = spending.forecast(now),
          .period_start = spending.period().start,
          .period_end = spending.period().end,
          .restraint = restraint};
}

}  // namespace breakeven::budget

// What a warehouse tells people: its status, and whether and at what price it takes a request.
#include "controllers/warehouse/warehouse.hpp"
#include "core/reasons/target.hpp"
#include "core/reasons/warehouse.hpp"

namespace breakeven::warehouse {
namespace {

Refusal invalid_for_warehouse(std::string message) {
  return {Refusal::Kind::invalid, std::move(message)};
}

Refusal needs_force(const std::string& problem) {
  return invalid_for_warehouse(problem + ". An operator can go beyond the config with force.");
}

}  // namespace

bool Warehouse::at_rest() const {
  if (dry_run() || (reading_ && !reading_->unsupported_type.empty())) return true;
  // One empty reply must not make us forget what there is to restore.
  if (missing()) return removed() && times_missing_ >= 20;
  const SharedSettings& shared = ledger_.shared;
  // A write that got no answer may still land, and then someone must be there to undo it.
  const bool in_doubt =
      removed() && !(shared.size.unconfirmed.empty() && shared.clusters.unconfirmed.empty() &&
                     shared.policy.unconfirmed.empty() && shared.concurrency.unconfirmed.empty());
  const bool knows_parameters = parameters_ || !shared.concurrency.found;
  return seen_ && !problem_ && fresh() && knows_parameters && !in_doubt &&
         difference() == WarehouseChange{};
}

std::optional<Refusal> Warehouse::check(const Pin& pin, bool force) const {
  if (pin.count)
    return invalid_for_warehouse(name() + " is a warehouse: give a size or clusters, not a count.");
  const auto [min, max] = std::pair(pin.min_clusters, pin.max_clusters);
  if (!pin.size && !min && !max) return std::nullopt;
  if (reading_ && !reading_->unsupported_type.empty()) {
    return invalid_for_warehouse(name() + " is of type " + reading_->unsupported_type +
                                 ", which is left alone.");
  }
  if (pin.size && reading_ && !sizes_of(reading_->hardware).contains(*pin.size)) {
    return invalid_for_warehouse("Snowflake offers no " + spell(*pin.size) +
                                 " of this warehouse's kind.");
  }
  if (min || max) {
    const Size size =
        pin.size.value_or(reading_ ? reading_->size.value_or(Size::xsmall) : Size::xsmall);
    if (reading_ && !reading_->clusters)
      return invalid_for_warehouse("This account's edition has no multi-cluster warehouses.");
    if (min.value_or(1) < 1 || min.value_or(1) > max.value_or(*std::max(min, max)) ||
        std::max(min, max) > cluster_cap(size)) {
      return invalid_for_warehouse("Clusters must run from 1 to " +
                                   std::to_string(cluster_cap(size)) + " at " + spell(size) +
                                   ", the lower number first.");
    }
  }
  if (force) return std::nullopt;
  if (pin.size && !settings_.sizes)
    return needs_force("The config gives " + name() + " no size range");
  if (pin.size && !settings_.sizes->contains(*pin.size)) {
    return needs_force(name() + " is limited to " + spell(settings_.sizes->min) + " to " +
                       spell(settings_.sizes->max));
  }
  if ((min || max) && !settings_.clusters)
    return needs_force("The config gives " + name() + " no cluster range");
  if ((min && !settings_.clusters->contains(*min)) ||
      (max && !settings_.clusters->contains(*max))) {
    return needs_force(name() + " is limited to " + spell(*settings_.clusters) + " clusters");
  }
  return std::nullopt;
}

OverrideReceipt Warehouse::price(const Pin& pin) const {
  if (!seen_) return {};
  // While it runs, and with the fewest clusters that it may then have.
  const int clusters = std::max(1, seen_->clusters);
  const int pinned_clusters =
      std::min(std::max(clusters, pin.min_clusters.value_or(1)),
               pin.max_clusters.value_or(std::max(clusters, pin.min_clusters.value_or(1))));
  const Size size = pin.size.value_or(seen_->size);
  return {
      .added_credits = terms_.rate(size) * pinned_clusters - terms_.rate(seen_->size) * clusters,
      .unaffected_statements = seen_->running};
}

void Warehouse::describe(Now now, TargetStatus& status) const {
  const SharedSettings& shared = ledger_.shared;
  const auto unmanaged = why_unmanaged(now);
  const Reason* trouble = unmanaged ? unmanaged->reason : nullptr;
  status.health = Health::ok;
  if (trouble == &reason::starting) status.health = Health::starting;
  if (trouble == &reason::unsupported_type) status.health = Health::unmanaged;
  if (trouble == &reason::reading_stale || (problem_ && trouble == nullptr))
    status.health = Health::stale;
  if (trouble == &reason::warehouse_missing || shared.size.yielded_until ||
      shared.clusters.yielded_until)
    status.health = Health::failing;

  const Meter::Totals& totals = learned_.meter.totals();
  WarehouseStatus detail{.observed = reading_,
                         .resting_size = settings_.size,
                         .size_limits = settings_.sizes,
                         .cluster_limits = settings_.clusters,
                         .hour_value = terms_.prices.hour_value,
                         .spent = totals.spent,
                         .saved = totals.saved,
                         .history_cost = totals.history_cost};
  if (wanted_.size) detail.wanted.size = wanted_.size->value;
  if (wanted_.clusters) detail.wanted.clusters = wanted_.clusters->value;
  if (wanted_.policy) detail.wanted.scaling_policy = wanted_.policy->value;
  if (wanted_.concurrency) detail.wanted.max_concurrency = wanted_.concurrency->value;
  if (seen_) {
    status.age = now.steady - seen_->at.steady;
    detail.cost = terms_.rate(seen_->size) * seen_->clusters;
    detail.above_rest =
        std::max(CreditsPerHour{}, detail.cost - terms_.rate(terms_.rest) * seen_->clusters);
  }
  status.detail = std::move(detail);
}

}  // namespace breakeven::warehouse

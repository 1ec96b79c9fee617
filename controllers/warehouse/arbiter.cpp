#include "controllers/warehouse/arbiter.hpp"

namespace breakeven::warehouse {
namespace {

// A setting that we changed and no longer control goes back to what we found.
template <class T>
std::optional<Choice<T>> as_found(const Setting<T>& setting, const Pin& pin) {
  if (!setting.found) return std::nullopt;
  return Choice<T>{*setting.found, pin.rest ? Source::override : Source::rest};
}

std::optional<Choice<Size>> choose_size(const Proposals& asked, const Terms& terms,
                                        const Setting<Size>& setting) {
  using Pick = Choice<Size>;
  if (asked.pin.size) return Pick{*asked.pin.size, Source::override};
  if (!terms.sizes) return as_found(setting, asked.pin);
  if (asked.pin.rest) return Pick{terms.rest, Source::override};
  if (setting.yielded_until) {
    // Only what an override left behind is undone.
    if (!setting.found) return std::nullopt;
    return Pick{terms.sizes->clamp(*setting.found), Source::rest};
  }

  const auto scheduled = asked.scheduled.size;
  const Pick base = scheduled ? Pick{*scheduled, Source::schedule} : Pick{terms.rest, Source::rest};
  Pick pick = base;
  if (asked.load_size && asked.load_size > scheduled) {
    const bool too_dear =
        asked.restraint >= Restraint::no_time_buying && *asked.load_size > base.value;
    pick = too_dear ? Pick{base.value, Source::budget} : Pick{*asked.load_size, Source::load};
  }
  const auto least_under_lease = asked.other_work ? pick.value : scheduled;
  if (asked.lease_size && asked.lease_size >= least_under_lease) {
    pick = {*asked.lease_size, Source::lease};
  } else if (asked.lease_size && !asked.other_work) {
    pick = base;
  }
  pick.value = terms.sizes->clamp(pick.value);
  if (setting.raised_to >= pick.value) {
    // Someone else's size may stay outside the limits, but we do not put it back there.
    const bool present = setting.raised_to == setting.known;
    return Pick{present ? *setting.known : terms.sizes->clamp(*setting.raised_to), Source::outside};
  }
  return pick;
}

Choice<CountRange> automatic_clusters(const Proposals& asked, CountRange limits) {
  Choice<CountRange> pick{{limits.clamp(asked.load_clusters), limits.max}, Source::load};
  CountRange& range = pick.value;
  if (asked.restraint >= Restraint::fewer_clusters) {
    range.max = limits.clamp((limits.max + 1) / 2);
    pick.source = Source::budget;
  }
  if (asked.scheduled.max_clusters) {
    range.max = limits.clamp(*asked.scheduled.max_clusters);
    pick.source = Source::schedule;
  }
  range.min = std::min(range.min, range.max);
  const auto raise_min = [&](int count, Source source) {
    if (limits.clamp(count) > range.min)
      pick = {{limits.clamp(count), std::max(range.max, limits.clamp(count))}, source};
  };
  raise_min(asked.scheduled.min_clusters.value_or(1), Source::schedule);
  if (asked.restraint < Restraint::fewer_clusters) raise_min(asked.lease_clusters, Source::lease);
  return pick;
}

std::optional<Choice<CountRange>> choose_clusters(const Proposals& asked, const Terms& terms,
                                                  const Setting<CountRange>& setting) {
  using Pick = Choice<CountRange>;
  if (!setting.known) return std::nullopt;
  std::optional<Pick> pick;
  if (!terms.clusters) {
    pick = as_found(setting, asked.pin);
  } else if (asked.pin.rest) {
    pick = Pick{*terms.clusters, Source::override};
  } else if (!setting.raised_to && !setting.yielded_until) {
    pick = automatic_clusters(asked, *terms.clusters);
  } else if (setting.yielded_until && setting.found) {
    const CountRange limits = *terms.clusters;
    pick = Pick{{limits.clamp(setting.found->min), limits.clamp(setting.found->max)}, Source::rest};
  }
  const auto [min, max] = std::pair(asked.pin.min_clusters, asked.pin.max_clusters);
  if (!min && !max) return pick;
  const CountRange otherwise = pick ? pick->value : *setting.known;
  const int most = max.value_or(std::max(otherwise.max, min.value_or(1)));
  return Pick{{min.value_or(std::min(otherwise.min, most)), most}, Source::override};
}

std::optional<Choice<ScalingPolicy>> choose_policy(const Proposals& asked, const Terms& terms,
                                                   const Setting<ScalingPolicy>& setting) {
  using Pick = Choice<ScalingPolicy>;
  if (!setting.known) return std::nullopt;
  if (!asked.pin.rest && (setting.raised_to || setting.yielded_until)) return std::nullopt;
  if (asked.configured_policy)
    return Pick{*asked.configured_policy, asked.pin.rest ? Source::override : Source::config};
  if (!is_open(terms.clusters) || asked.pin.rest) return as_found(setting, asked.pin);
  // Someone who raises the maximum wants those clusters to start.
  if (asked.pin.max_clusters > asked.pin.min_clusters)
    return Pick{ScalingPolicy::standard, Source::override};
  if (asked.restraint >= Restraint::economy) return Pick{ScalingPolicy::economy, Source::budget};
  return Pick{asked.load_policy, Source::load};
}

}  // namespace

CountRange fit_clusters(CountRange range, Size size) {
  return {std::min(range.min, cluster_cap(size)), std::min(range.max, cluster_cap(size))};
}

Wanted arbitrate(const Proposals& proposals, const Terms& terms, const SharedSettings& shared) {
  Wanted wanted{choose_size(proposals, terms, shared.size),
                choose_clusters(proposals, terms, shared.clusters),
                choose_policy(proposals, terms, shared.policy),
                as_found(shared.concurrency, proposals.pin)};
  if (proposals.lease_concurrency && !proposals.pin.rest)
    wanted.concurrency = {*proposals.lease_concurrency, Source::lease};
  if (wanted.clusters) {
    const Size size = wanted.size ? wanted.size->value : shared.size.known.value_or(terms.rest);
    wanted.clusters->value = fit_clusters(wanted.clusters->value, size);
  }
  return wanted;
}

}  // namespace breakeven::warehouse

#pragma once

#include "controllers/warehouse/observation.hpp"
#include "controllers/warehouse/setting.hpp"
#include "core/request.hpp"
#include "core/status.hpp"

namespace breakeven::warehouse {

// Lowest precedence first.
enum class Source : std::uint8_t { rest, load, budget, schedule, lease, config, outside, override };

template <class T>
struct Choice {
  T value{};
  Source source = Source::rest;
};

// What the open schedules ask for, the largest of each.
struct Scheduled {
  std::optional<Size> size;
  std::optional<int> min_clusters;
  std::optional<int> max_clusters;
};

// The settings that others can write too.
struct SharedSettings {
  Setting<Size> size;
  Setting<CountRange> clusters;
  Setting<ScalingPolicy> policy;
  Setting<int> concurrency;

  static void fields(auto& self, auto& field) {
    field("size", self.size);
    field("clusters", self.clusters);
    field("policy", self.policy);
    field("concurrency", self.concurrency);
  }
};

struct Proposals {
  Pin pin;
  std::optional<ScalingPolicy> configured_policy;
  std::optional<Size> lease_size;
  int lease_clusters = 1;
  std::optional<int> lease_concurrency;
  bool other_work = false;  // Then a lease may not go below what that work needs.
  Scheduled scheduled;
  Restraint restraint = Restraint::none;
  std::optional<Size> load_size;
  int load_clusters = 1;
  ScalingPolicy load_policy = ScalingPolicy::standard;
};

// Absolute values. A setting that is missing here is left alone.
struct Wanted {
  std::optional<Choice<Size>> size;
  std::optional<Choice<CountRange>> clusters;
  std::optional<Choice<ScalingPolicy>> policy;
  std::optional<Choice<int>> concurrency;
};

Wanted arbitrate(const Proposals& proposals, const Terms& terms, const SharedSettings& shared);

// `range` within what Snowflake allows at `size`.
CountRange fit_clusters(CountRange range, Size size);

}  // namespace breakeven::warehouse

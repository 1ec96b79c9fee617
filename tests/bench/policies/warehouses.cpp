#include <algorithm>
#include <cmath>

#include "tests/bench/policies/comparison.hpp"

namespace breakeven::sim {
namespace {

struct Peer {
  WarehouseSpec spec;
  std::optional<Duration> eager_hold;  // Suspends after this much idleness, once a minute is paid.
  std::optional<Size> job_size;        // Every job resizes to this, and back.
};

// The waiting is each statement's and each job's time from its submission to its end.
Score play(const WarehouseCase& scenario, World& world, const std::function<void(Job)>& start) {
  Warehouse& warehouse = world.warehouse("W");
  Score score;
  warehouse.watch([&](const Finished& statement) {
    if (statement.label != 0 || statement.by_daemon) return;
    score.waited += statement.ended - statement.submitted;
    score.unnoticed += least_statement_allowance;
  });
  if (scenario.add_statements) scenario.add_statements(warehouse, world.now() + scenario.span);
  for (auto [delay, job] : scenario.jobs) {
    job.on_end = [&](const JobRun& run) {
      score.waited += run.ended - run.asked;
      score.unnoticed += least_job_allowance;
    };
    world.after(delay, [&start, job = std::move(job)] { start(job); });
  }
  world.run_for(scenario.span + run_out);
  score.spent = warehouse.credits().value();
  const Credits waiting = scenario.limits.hour_value.value_or(CreditsPerHour{}) * score.waited;
  score.total = warehouse.drained() ? score.spent + waiting.value() : HUGE_VAL;
  return score;
}

// Polls every 3 s. Polls that could see no change are skipped, which alters no result.
void suspend_eagerly(World& world, Duration hold, WallTime last_busy) {
  constexpr Duration poll = 3s;
  Warehouse& warehouse = world.warehouse("W");
  WallTime next = world.now() + poll;
  if (warehouse.state() != WarehouseState::started ||
      warehouse.running() + warehouse.queued() > 0) {
    const WallTime change = std::min({warehouse.next_event(), world.next_stop(), next + 1h});
    next = next_turn(next, poll, change - 1ms);
    last_busy = next - poll;
  } else if (world.now() - last_busy >= hold &&
             world.now() - *warehouse.reading().resumed_on >= billing_minimum + 1s) {
    warehouse.suspend();
  }
  world.at(next, [&world, hold, last_busy] { suspend_eagerly(world, hold, last_busy); });
}

Score score_of(const WarehouseCase& scenario, const Peer& peer) {
  World world;
  Warehouse& warehouse = world.add_warehouse(peer.spec);
  if (peer.eager_hold) {
    // Not before the work is fed, or it would see nothing ahead and skip the first of it.
    world.after(0s, [&] { suspend_eagerly(world, *peer.eager_hold, world.now()); });
  }
  int holders = 0;
  const Desk resizer = [&](const RequestBody& body, const OnReply& on_reply) {
    holders += std::holds_alternative<TakeLease>(body) ? 1 : -1;
    warehouse.alter({.size = holders > 0 ? *peer.job_size : peer.spec.size});
    const bool waits = warehouse.state() == WarehouseState::resizing;
    world.after(waits ? peer.spec.provisioning : 0s,
                [on_reply] { on_reply({.body = Accepted{}}); });
  };
  Score score = play(scenario, world, [&](Job job) {
    job.leased = peer.job_size.has_value();
    start_job(world, resizer, std::move(job));
  });

  score.policy = peer.job_size ? "resize around jobs"
                               : (peer.eager_hold ? "eager suspension" : "auto-suspend");
  score.setting = name_of(peer.spec.size);
  if (peer.job_size) score.setting.append(" to ").append(name_of(*peer.job_size));
  if (const int most = peer.spec.clusters->max; most > 1) {
    score.setting.append(" x" + std::to_string(most) + " ")
        .append(name_of(peer.spec.scaling_policy));
  }
  score.setting += peer.eager_hold ? ", hold " + format_duration(*peer.eager_hold)
                                   : ", " + format_duration(peer.spec.auto_suspend);
  return score;
}

// Every size, cluster range and scaling policy that the limits allow.
std::vector<WarehouseSpec> shapes_within(const WarehouseSettings& limits, WarehouseSpec spec) {
  const SizeRange sizes = limits.sizes.value_or(SizeRange{*limits.size, *limits.size});
  std::vector<WarehouseSpec> shapes;
  for (int size = index_of(sizes.min); size <= index_of(sizes.max); ++size) {
    for (int most = 1; most <= limits.clusters.value_or(CountRange{1, 1}).max; most *= 2) {
      spec.size = size_at(size);
      spec.clusters = CountRange{1, most};
      spec.scaling_policy = ScalingPolicy::standard;
      spec.history_rows = 0;
      shapes.push_back(spec);
      spec.scaling_policy = ScalingPolicy::economy;
      if (most > 1) shapes.push_back(spec);
    }
  }
  return shapes;
}

// Adds the warehouse's own settings as a peer, and rules out whatever costs over 1% more or is too
// slow.
void hold_to_promise(const WarehouseCase& scenario, std::vector<Score>& scores) {
  Score own = score_of(scenario, {scenario.today});
  own.policy = "its own settings";
  const Real share = scenario.limits.guardrails.max_slowdown.value_or(default_max_slowdown);
  const Duration allowed =
      std::max(from_seconds(to_seconds(own.waited) * share.value()), own.unnoticed);
  for (Score& score : scores) {
    if (score.spent > own.spent * 1.01 || score.waited > own.waited + allowed)
      score.total = HUGE_VAL;
  }
  scores.push_back(own);
}

}  // namespace

std::vector<Score> compare(const WarehouseCase& scenario) {
  Harness daemon({.warehouses = {scenario.limits}});
  daemon.keep_log = false;
  daemon.add_warehouse(scenario.today).spec().reports_cache = false;
  std::vector<Score> scores{
      play(scenario, daemon, [&](Job job) { daemon.start_job(std::move(job)); })};
  scores[0].policy = "breakeven";

  for (WarehouseSpec spec : shapes_within(scenario.limits, scenario.today)) {
    for (const Duration idle : {30s, 60s, 120s, 600s}) {
      spec.auto_suspend = idle;
      scores.push_back(score_of(scenario, {spec}));
    }
    for (const Duration hold : {0s, 15s}) scores.push_back(score_of(scenario, {spec, hold}));
    if (scenario.jobs.empty() || spec.scaling_policy == ScalingPolicy::economy) continue;
    for (int size = index_of(spec.size) + 1; size <= index_of(scenario.limits.sizes->max); ++size) {
      scores.push_back(score_of(scenario, {spec, 0s, size_at(size)}));
    }
  }
  if (!scenario.limits.hour_value) hold_to_promise(scenario, scores);
  return scores;
}

}  // namespace breakeven::sim

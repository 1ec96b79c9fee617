#include "connectors/mock/example.hpp"

#include <boost/json/serialize.hpp>
#include <fstream>
#include <stdexcept>

#include "simulation/traffic.hpp"

namespace breakeven::mock {
namespace {

void add_traffic(sim::Warehouse& warehouse, std::string_view job, const sim::Traffic& traffic,
                 const sim::Work& shape, Duration delay = 0s) {
  const std::uint32_t label = warehouse.label(job);
  warehouse.feed(
      sim::statements_of(sim::tasks_of(traffic, label, warehouse.now() + delay), shape, label));
}

// Two long jobs, one of which spills at the resting size, and one too short to repay an upsize.
void add_transforms(sim::World& world, const sim::Desk& desk) {
  const auto add = [&](const char* name, Duration first, Duration period, sim::Work work) {
    work.size = Size::medium;
    const sim::Job job{.target = "TRANSFORM_WH",
                       // On a fast clock, a busy host can be late by whole minutes.
                       .terms = {.job = name, .ttl = 10min, .expected = work.runtime_at(work.size)},
                       .work = work,
                       .steps = 4,
                       .leased = static_cast<bool>(desk)};
    world.every(world.now() + first, period,
                [&world, desk, job] { sim::start_job(world, desk, job); });
  };
  add("refresh_lookups", 4min, 40min, {.runtime = 12s});
  add("build_orders", 8min, 2h,
      {.runtime = 24min, .speedup = 1.85, .scales_to = Size::xlarge, .fits_at = Size::large});
  add("score_customers", 55min, 4h, {.runtime = 18min, .speedup = 1.7, .scales_to = Size::large});
}

// Dashboards tick over, and rush for a quarter of an hour every two hours.
void add_dashboards(sim::World& world) {
  sim::Warehouse& bi = world.add_warehouse({.name = "BI_WH", .size = Size::small, .started = true});
  const sim::Work shape{.size = Size::small, .speedup = 1.1};
  add_traffic(bi, "dashboards", {.gap = 20s, .burst = {1, 4}, .runtime = 6s}, shape);
  add_traffic(bi, "reports",
              {.gap = 2h, .regular = true, .burst = {800, 900}, .within_burst = 1s, .runtime = 13s},
              shape, 12min);
}

// Short loads and people's queries, with long gaps that AUTO_SUSPEND would bill.
void add_idlers(sim::World& world) {
  add_traffic(world.add_warehouse({.name = "LOAD_WH"}), "copy_events",
              {.gap = 15min, .regular = true, .burst = {3, 6}, .within_burst = 3s, .runtime = 20s},
              {}, 2min);
  add_traffic(world.add_warehouse({.name = "ADHOC_WH", .size = Size::small, .auto_suspend = 5min}),
              "analysts",
              {.gap = 25min, .burst = {2, 12}, .within_burst = 30s, .runtime = 8s, .spread = 1},
              {.size = Size::small});
}

void add_pipelines(sim::Runner& runner) {
  runner.feed(sim::tasks_of({.gap = 25s, .runtime = 90s}, 1, runner.now()));
  runner.feed(sim::tasks_of(
      {.gap = 3h, .regular = true, .burst = {130, 150}, .within_burst = 1s, .runtime = 4min}, 2,
      runner.now() + 2min));
}

}  // namespace

void add_example_jobs(Cloud& cloud, sim::Desk desk) {
  add_transforms(*cloud.world(), desk ? cloud.guard(std::move(desk)) : sim::Desk{});
}

void add_example_account(Cloud& cloud) {
  const Cloud::HeldWorld world = cloud.world();
  world->add_warehouse({.name = "TRANSFORM_WH", .size = Size::medium});
  add_dashboards(*world);
  add_idlers(*world);
  cloud.add_runner({.name = "etl"});
  add_pipelines(world->runner("etl"));
}

std::string example_config(const Cloud& cloud, const std::filesystem::path& folder) {
  const Credentials& own = cloud.credentials();
  const auto secret_file = [&](const char* name, const std::string& secret) {
    write_private_file(folder / name, secret + "\n");
    return toml_path(folder / name);
  };
  const std::string url = cloud.url();
  return "[snowflake]\naccount = \"" + own.account + "\"\nuser = \"" + own.user + "\"\nurl = \"" +
         url + "\"\ntoken_file = " + secret_file("snowflake.token", own.token) +
         "\n\n[matillion]\nurl = \"" + url + "/dpc\"\ntoken_url = \"" + url +
         "/oauth/dpc/token\"\nclient_id = \"" + own.matillion_id +
         "\"\nclient_secret_file = " + secret_file("matillion.secret", own.matillion_secret) + R"(

[warehouse.TRANSFORM_WH]
size = "Medium"
max_size = "2X-Large"
hour_value = 6

[warehouse.BI_WH]
min_clusters = 1
max_clusters = 4

[warehouse.LOAD_WH]

[warehouse.ADHOC_WH]

[budget.analytics]
targets = ["TRANSFORM_WH", "BI_WH", "ADHOC_WH"]
credits = 6000
period = "monthly"

[runner.etl]
min = 2
max = 8
pause = true
matillion_agent = "etl"
ecs = { cluster = "mock", service = "etl", region = "eu-west-1" }
load = { source = "actuator", port = )" +
         std::to_string(cloud.instance_port()) + " }\nqueue = { source = \"prometheus\", url = \"" +
         url + "\", query = 'waiting_tasks{runner=\"etl\"}' }\n";
}

// TOML reads a JSON string.
std::string toml_path(const std::filesystem::path& file) {
  return boost::json::serialize(std::filesystem::absolute(file).string());
}

void write_private_file(const std::filesystem::path& file, const std::string& text) {
  std::ofstream out(file);
  std::error_code error;
  std::filesystem::permissions(
      file, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write, error);
  if (error || !(out << text << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

}  // namespace breakeven::mock

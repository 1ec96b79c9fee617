#include <algorithm>
#include <array>
#include <boost/json/array.hpp>

#include "connectors/mock/site.hpp"
#include "core/text.hpp"

namespace breakeven::mock {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 9> trouble_names{"hang_up",     "lost_reply", "late_reply",
                                                        "unavailable", "throttled",  "unauthorized",
                                                        "malformed",   "empty",      "pending"};
constexpr std::array<std::string_view, 6> service_names{"snowflake",  "aws",       "instance",
                                                        "prometheus", "matillion", "kubernetes"};

template <class Enum>
std::optional<Enum> enum_named(const auto& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

Response show_state(Site& site) {
  json::object warehouses;
  for (const auto& [name, warehouse] : site.world.warehouses()) {
    warehouses[name] = {{"size", name_of(warehouse.size())},
                        {"clusters", warehouse.started_clusters()},
                        {"running", warehouse.running()},
                        {"queued", warehouse.queued()},
                        {"credits", warehouse.credits().value()}};
  }
  json::object runners;
  for (const auto& [name, runner] : site.world.runners()) {
    runners[name] = {{"desired", runner.desired()}, {"ready", runner.ready()},
                     {"busy", runner.busy()},       {"queued", runner.queued()},
                     {"paused", runner.paused()},   {"killed", runner.totals().killed}};
  }
  return json_response(
      {{"now", format_time(site.world.now())}, {"warehouses", warehouses}, {"runners", runners}});
}

Response show_writes(const Site& site) {
  json::array writes;
  for (const auto& [at, target, text] : site.writes) {
    writes.push_back(json::object{{"at", format_time(at)}, {"target", target}, {"text", text}});
  }
  return json_response(writes);
}

Response add_load(Site& site, const json::object& body) {
  const std::string target = text_in(body, "target");
  const int count = body.contains("count") ? integer_in(body, "count").value_or(0) : 1;
  const auto runtime = parse_duration(text_in(body, "runtime"));
  if (!runtime || count < 1 || count > 10'000) {
    return http::problem(400, R"(send a "runtime" such as "5m", and a "count" from 1 to 10000)");
  }
  if (site.world.warehouses().contains(target)) {
    site.world.warehouse(target).run(*runtime, count);
  } else if (site.world.runners().contains(target)) {
    site.world.runner(target).run(*runtime, count);
  } else if (site.world.warehouses().contains(to_upper(target))) {
    site.world.warehouse(to_upper(target)).run(*runtime, count);
  } else {
    return http::problem(404, "no such target; GET /mock/state lists them");
  }
  return {204};
}

Response add_trouble(Site& site, const json::object& body) {
  const auto kind = enum_named<Trouble::Kind>(trouble_names, text_in(body, "kind"));
  const auto service = enum_named<Service>(service_names, text_in(body, "service"));
  const auto delay = body.contains("delay") ? parse_duration(text_in(body, "delay")) : 1s;
  const auto times = integer_in(body, "times");
  if (!kind || !delay || (body.contains("service") && !service) ||
      (body.contains("times") && times < 1)) {
    return http::problem(400, "bad kind, service, delay or times; docs/mock.md lists them");
  }
  site.troubles.push_back({*kind, service, text_in(body, "matching"), times, *delay});
  return {204};
}

}  // namespace

Response serve_control(Site& site, const Received& call) {
  if (call.is("GET", {"mock", "state"})) return show_state(site);
  if (call.is("GET", {"mock", "writes"})) return show_writes(site);
  if (call.is("POST", {"mock", "load"})) return add_load(site, call.body);
  if (call.is("POST", {"mock", "faults"})) return add_trouble(site, call.body);
  if (call.is("DELETE", {"mock", "faults"})) {
    site.troubles.clear();
    return {204};
  }
  return http::problem(404, "the mock has no such route; try GET /mock/state");
}

}  // namespace breakeven::mock

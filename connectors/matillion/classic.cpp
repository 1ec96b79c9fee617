#include "connectors/matillion/classic.hpp"

#include <fmt/core.h>

#include "connectors/common/retry.hpp"
#include "connectors/common/secret_file.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

constexpr std::string_view classic_service = "Matillion ETL";

std::string projects_path(std::string_view group) {
  return fmt::format("/group/name/{}/project", http::percent_encode(group));
}

std::string running_path(std::string_view group, std::string_view project) {
  return fmt::format("{}/name/{}/task/running", projects_path(group),
                     http::percent_encode(project));
}

}  // namespace

Fallible<std::vector<ActiveJob>> MatillionEtl::active_jobs(const Call& call) {
  const Cached<Paths>::Fetch fetch = [&] { return fetch_projects(call); };
  const Outcome<Paths> paths = co_await projects_.get(call, fetch);
  if (!paths) co_return paths.error();
  std::vector<ActiveJob> jobs;
  for (const std::string& path : *paths) {
    const auto tasks = co_await get_array(call, path);
    if (!tasks) {
      if (tasks.error().fault == Fault::not_found) projects_.forget();
      co_return tasks.error();
    }
    for (const Json task : Json(*tasks).items()) {
      const std::string_view state = task["state"].text();
      const std::optional<double> id = task["id"].number();
      if (!id || (state != "RUNNING" && state != "QUEUED")) continue;
      jobs.push_back({fmt::format("{:.0f}", *id), task["jobName"].string()});
    }
  }
  co_return jobs;
}

Fallible<Perishable<MatillionEtl::Paths>> MatillionEtl::fetch_projects(const Call& call) {
  Perishable<Paths> paths{{}, 30min, 24h};
  for (const std::string_view name : account_.projects) {
    const std::size_t slash = name.find('/');
    paths.value.push_back(running_path(name.substr(0, slash), name.substr(slash + 1)));
  }
  if (!paths.value.empty()) co_return paths;

  std::string path = "/group";
  const auto groups = co_await get_array(call, path);
  if (!groups) co_return groups.error();
  for (const Json group : Json(*groups).items()) {
    path = projects_path(group.text());
    const auto projects = co_await get_array(call, path);
    if (!projects) co_return projects.error();
    for (const Json project : Json(*projects).items()) {
      paths.value.push_back(running_path(group.text(), project.text()));
    }
  }
  co_return paths;
}

Fallible<boost::json::value> MatillionEtl::get_array(const Call& call, const std::string& path) {
  const Outcome<Secret> password = read_secret(account_.password);
  if (!password) co_return password.error();
  const http::ClientRequest request{.url = http::join_url(account_.url, "/rest/v1" + path),
                                    .max_reply = 32 << 20,  // A job lists each of its steps.
                                    .ca_file = account_.ca_file,
                                    .user = account_.user,
                                    .password = *password};
  const Attempt attempt = [&](int) { return send_expecting_ok(call, classic_service, request); };
  auto reply = co_await json_with_retries(call, classic_service, attempt);
  if (!reply || reply->is_array()) co_return reply;
  if (Json(*reply)["msg"].text() == "Unauthorized") {
    co_return Failure{Fault::unauthorized, "Matillion ETL refused the user or its password"};
  }
  co_return unreadable(classic_service, "it is not a list");
}

}  // namespace breakeven::connectors

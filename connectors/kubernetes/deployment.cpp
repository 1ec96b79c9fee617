#include "connectors/kubernetes/deployment.hpp"

#include <fmt/core.h>

#include <set>

#include "connectors/common/retry.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

constexpr std::string_view deletion_cost = "controller.kubernetes.io/pod-deletion-cost";

std::string pods_path(const KubernetesPlatform& place) {
  return collection_path(place, "/api/v1", "pods");
}

void add_pod(Json pod, Deployed& deployed, std::set<std::string>& revisions) {
  const std::string_view phase = pod["status"]["phase"].text();
  if (phase == "Failed" || phase == "Succeeded") return;
  const Json metadata = pod["metadata"];
  const bool stopping = metadata["deletionTimestamp"].exists();
  deployed.reading.instances.push_back(
      {.id = metadata["name"].string(),
       .launched = read_iso_time(metadata["creationTimestamp"].text()),
       .is_protected = metadata["annotations"][deletion_cost].number() > 0,
       .stopping = stopping});
  deployed.hosts.push_back(phase == "Running" ? pod["status"]["podIP"].string() : "");
  if (!stopping) revisions.insert(metadata["labels"]["pod-template-hash"].string());
}

}  // namespace

std::string deployment_path(const KubernetesPlatform& place) {
  return collection_path(place, "/apis/apps/v1", "deployments/") +
         http::percent_encode(place.deployment);
}

KubernetesRequest patch_scale(const KubernetesPlatform& place, int count) {
  return {"PATCH", deployment_path(place) + "/scale",
          fmt::format(R"({{"spec":{{"replicas":{}}}}})", count)};
}

std::vector<KubernetesRequest> patch_deletion_costs(const KubernetesPlatform& place,
                                                    const SetProtection& change) {
  std::vector<KubernetesRequest> patches;
  const auto add = [&](const std::string& pod, std::string_view cost) {
    patches.push_back(
        {"PATCH", pods_path(place) + "/" + http::percent_encode(pod),
         fmt::format(R"({{"metadata":{{"annotations":{{"{}":{}}}}}}})", deletion_cost, cost)});
  };
  for (const std::string& pod : change.release) add(pod, "null");
  for (const std::string& pod : change.protect) add(pod, R"("1000")");
  return patches;
}

Fallible<Deployed> KubernetesRunner::read(const Call& call) {
  KubernetesRequest request{"GET", deployment_path(place_) + "/scale"};
  const auto document = co_await send_to_kubernetes(call, place_, request);
  if (!document) co_return document.error();
  const Json scale = *document;
  const std::string_view selector = scale["status"]["selector"].text();
  const Json replicas = scale["spec"]["replicas"];  // Left out when it is 0.
  Deployed deployed{{.desired = replicas.exists() ? replicas.count() : 0}};
  if (selector.empty() || !scale["spec"].exists() || !deployed.reading.desired) {
    co_return unreadable("Kubernetes", "it has no count or no selector");
  }

  const std::string first_page =
      pods_path(place_) + "?limit=100&labelSelector=" + http::percent_encode(selector);
  request.path = first_page;
  std::set<std::string> revisions;
  for (int page = 0; page < 50; ++page) {
    const auto listing = co_await send_to_kubernetes(call, place_, request);
    if (!listing) co_return listing.error();
    const Json pods = *listing;
    if (!pods["items"].is_array()) co_return unreadable("Kubernetes", "it lists no pods");
    for (const Json pod : pods["items"].items()) add_pod(pod, deployed, revisions);
    deployed.reading.deploying = revisions.size() > 1;
    const std::string_view next = pods["metadata"]["continue"].text();
    if (next.empty()) co_return deployed;
    request.path = first_page + "&continue=" + http::percent_encode(next);
  }
  co_return unreadable("Kubernetes", "it has over 50 pages");
}

Fallible<Done> KubernetesRunner::set_count(const Call& call, int count) {
  const KubernetesRequest patch = patch_scale(place_, count);
  const auto reply = co_await send_to_kubernetes(call, place_, patch);
  co_return without_value(reply);
}

Fallible<Done> KubernetesRunner::set_protection(const Call& call, const SetProtection& change) {
  const std::vector<KubernetesRequest> patches = patch_deletion_costs(place_, change);
  Outcome<Done> outcome = Done{};
  for (std::size_t index = 0; index < patches.size(); ++index) {
    const auto reply = co_await send_to_kubernetes(call, place_, patches[index]);
    if (reply) continue;
    if (reply.error().fault != Fault::not_found) co_return unknown_if_accepted(call, reply.error());
    // A pod that has gone needs no release, and must not leave the later ones unprotected.
    if (index >= change.release.size()) outcome = reply.error();
  }
  co_return outcome;
}

}  // namespace breakeven::connectors

#include <algorithm>
#include <boost/json/array.hpp>

#include "connectors/mock/site.hpp"

namespace breakeven::mock {
namespace {

constexpr std::string_view deletion_cost = "controller.kubernetes.io/pod-deletion-cost";

Response kubernetes_status(int code, std::string_view reason) {
  return json_response(
      {{"kind", "Status"}, {"reason", reason}, {"message", reason}, {"code", code}}, code);
}

// A pod is named after its deployment and its serial.
std::string pod_name(const KubernetesPlatform& platform, const sim::Instance& instance) {
  return platform.deployment + "-" + std::to_string(instance.serial);
}

json::object pod_of(const MockRunner& mocked, const sim::Instance& instance, WallTime now) {
  json::object annotations;
  if (instance.protected_until > now) annotations[deletion_cost] = "1000";
  json::object metadata{
      {"name", pod_name(std::get<KubernetesPlatform>(mocked.address.platform), instance)},
      {"creationTimestamp", format_time(instance.launched)},
      {"labels", json::object{{"pod-template-hash", instance.outdated ? "old" : "new"}}},
      {"annotations", annotations}};
  if (instance.signalled) metadata["deletionTimestamp"] = format_time(*instance.signalled);
  return {{"metadata", metadata},
          {"status", json::object{{"phase", "Running"}, {"podIP", mocked.ip_of(instance)}}}};
}

Response serve_scale(Site& site, const Received& call, const MockRunner& mocked) {
  sim::Runner& runner = site.world.runner(mocked.name);
  if (call.request.method == "PATCH") {
    const int count = integer_in(call.body.at("spec").as_object(), "replicas").value_or(-1);
    if (count < 0 || count > 5'000) return kubernetes_status(422, "Invalid");
    site.note_write(mocked.name, "scale " + std::to_string(count));
    runner.set_count(count);
  }
  json::object spec;
  if (runner.desired() > 0) spec["replicas"] = runner.desired();
  return json_response({{"kind", "Scale"},
                        {"spec", spec},
                        {"status", json::object{{"replicas", runner.instances().size()},
                                                {"selector", "app=" + call.segments[6]}}}});
}

Response annotate_pod(Site& site, const Received& call, const MockRunner& mocked,
                      const std::string& id) {
  const json::object& annotations = call.body.at("metadata").at("annotations").as_object();
  const bool keeps = to_integer(text_in(annotations, deletion_cost)).value_or(0) > 0;
  site.note_write(mocked.name, keeps ? "deletion cost raised" : "deletion cost cleared");
  const std::vector<std::string> one{id};
  const std::vector<std::string> none;
  site.world.runner(mocked.name).protect(keeps ? one : none, keeps ? none : one, 0s);
  return json_response(json::object{{"kind", "Pod"}});
}

std::optional<Response> serve_deployment(Site& site, const Received& call, const MockRunner& mocked,
                                         const KubernetesPlatform& platform) {
  const std::string& space = platform.namespace_name;
  if (call.is(call.request.method, {"apis", "apps", "v1", "namespaces", space, "deployments",
                                    platform.deployment, "scale"})) {
    return serve_scale(site, call, mocked);
  }
  const std::vector<sim::Instance>& instances = site.world.runner(mocked.name).instances();
  if (call.is("GET", {"api", "v1", "namespaces", space, "pods"}) &&
      call.parameter("labelSelector") == "app=" + platform.deployment) {
    json::array pods;
    for (const sim::Instance& instance : instances) {
      pods.push_back(pod_of(mocked, instance, site.world.now()));
    }
    return json_response({{"kind", "PodList"}, {"metadata", json::object{}}, {"items", pods}});
  }
  for (const sim::Instance& instance : instances) {
    if (call.is("PATCH",
                {"api", "v1", "namespaces", space, "pods", pod_name(platform, instance)})) {
      return annotate_pod(site, call, mocked, instance.id);
    }
  }
  return std::nullopt;
}

}  // namespace

Response serve_kubernetes(Site& site, const Received& call) {
  if (call.trouble == Trouble::Kind::unauthorized) return kubernetes_status(401, "Unauthorized");
  if (call.trouble == Trouble::Kind::throttled) return kubernetes_status(429, "TooManyRequests");
  if (call.is("GET", {"apis", "autoscaling", "*", "namespaces", "*", "horizontalpodautoscalers"})) {
    return json_response(json::object{{"items", json::array{}}});
  }
  if (call.is("POST", {"apis", "authorization.k8s.io", "v1", "selfsubjectaccessreviews"})) {
    return json_response(json::object{{"status", json::object{{"allowed", true}}}}, 201);
  }
  for (const MockRunner& mocked : site.mock_runners) {
    const auto* platform = std::get_if<KubernetesPlatform>(&mocked.address.platform);
    if (platform == nullptr) continue;
    if (auto response = serve_deployment(site, call, mocked, *platform)) return *response;
  }
  return kubernetes_status(404, "NotFound");
}

}  // namespace breakeven::mock

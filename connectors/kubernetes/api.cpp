#include "connectors/kubernetes/api.hpp"

#include <fmt/core.h>

#include "connectors/common/retry.hpp"
#include "connectors/common/secret_file.hpp"

namespace breakeven::connectors {
namespace {

// Fills in what a pod knows of its own cluster.
Outcome<KubernetesPlatform> located(KubernetesPlatform place, const Environment& environment) {
  if (!place.url.empty()) return place;
  const std::string host = variable(environment, "KUBERNETES_SERVICE_HOST");
  const std::string port = variable(environment, "KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return Failure{Fault::rejected,
                   "this is not a Kubernetes pod; give `url`, `token_file` and `ca_file`"};
  }
  const std::string folder = "/var/run/secrets/kubernetes.io/serviceaccount/";
  place.url = "https://" + http::authority(host, port);
  if (place.token_file.empty()) place.token_file = folder + "token";
  if (place.ca_file.empty()) place.ca_file = folder + "ca.crt";
  return place;
}

Fallible<http::ClientReply> attempt_kubernetes(const Call& call, const KubernetesPlatform& place,
                                               const KubernetesRequest& request) {
  const Outcome<Secret> token = read_secret({place.token_file});  // It rotates.
  if (!token) co_return token.error();
  http::ClientRequest sent{.method = request.method,
                           .url = http::join_url(place.url, request.path),
                           .body = request.body,
                           .timeout = 6s,
                           .ca_file = place.ca_file,
                           .bearer = *token};
  const bool patch = request.method == "PATCH";
  sent.headers.emplace_back("Accept", "application/json");
  if (!request.body.empty()) {
    sent.headers.emplace_back("Content-Type",
                              patch ? "application/merge-patch+json" : "application/json");
  }
  const Effect effect = patch ? Effect::write : Effect::read;
  co_return co_await send_expecting_ok(call, "Kubernetes", std::move(sent), effect);
}

}  // namespace

std::string text_of(const KubernetesRequest& request) {
  return fmt::format("Kubernetes {} {} {}", request.method, request.path, request.body);
}

std::string collection_path(const KubernetesPlatform& place, std::string_view api,
                            std::string_view kind) {
  return fmt::format("{}/namespaces/{}/{}", api, http::percent_encode(place.namespace_name), kind);
}

Fallible<boost::json::value> send_to_kubernetes(const Call& call, const KubernetesPlatform& place,
                                                const KubernetesRequest& request) {
  const Outcome<KubernetesPlatform> server = located(place, call.environment());
  if (!server) co_return server.error();
  const Attempt attempt = [&](int) { return attempt_kubernetes(call, *server, request); };
  co_return co_await json_with_retries(call, "Kubernetes", attempt);
}

}  // namespace breakeven::connectors

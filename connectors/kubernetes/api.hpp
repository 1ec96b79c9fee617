#pragma once

#include "connectors/common/call.hpp"
#include "connectors/json/read.hpp"
#include "core/runner_address.hpp"

namespace breakeven::connectors {

struct KubernetesRequest {
  std::string method;  // Only PATCH is a write.
  std::string path;
  std::string body;
};

// "Kubernetes PATCH /apis/... {...}"
std::string text_of(const KubernetesRequest& request);

// "/apis/apps/v1/namespaces/NAME/deployments", for example.
std::string collection_path(const KubernetesPlatform& place, std::string_view api,
                            std::string_view kind);

Fallible<boost::json::value> send_to_kubernetes(const Call& call, const KubernetesPlatform& place,
                                                const KubernetesRequest& request);

}  // namespace breakeven::connectors

#pragma once

#include "connectors/kubernetes/api.hpp"
#include "connectors/runner/platform.hpp"

namespace breakeven::connectors {

std::string deployment_path(const KubernetesPlatform& place);
KubernetesRequest patch_scale(const KubernetesPlatform& place, int count);
// The calls for one change, in order: one for each pod.
std::vector<KubernetesRequest> patch_deletion_costs(const KubernetesPlatform& place,
                                                    const SetProtection& change);

// A runner that is a Deployment. Its pods with the lowest deletion cost are removed first.
class KubernetesRunner : public RunnerPlatform {
 public:
  explicit KubernetesRunner(KubernetesPlatform place) : place_(std::move(place)) {}

  Fallible<Deployed> read(const Call& call) override;
  Fallible<Done> set_count(const Call& call, int count) override;
  Fallible<Done> set_protection(const Call& call, const SetProtection& change) override;

 private:
  KubernetesPlatform place_;
};

}  // namespace breakeven::connectors

#pragma once

#include "connectors/aws/ecs_cluster.hpp"
#include "connectors/runner/platform.hpp"

namespace breakeven::connectors {

AwsOperation update_service(const EcsPlatform& place, int count);
// The calls for one change, in order.
std::vector<AwsOperation> update_protection(const EcsPlatform& place, const SetProtection& change);

// A runner that is an ECS service. While nothing changes, a poll only describes the service.
class EcsRunner : public RunnerPlatform {
 public:
  EcsRunner(EcsPlatform place, AwsApi& api, EcsCluster& cluster)
      : place_(std::move(place)), api_(api), cluster_(cluster) {}

  Fallible<Deployed> read(const Call& call) override;
  Fallible<Done> set_count(const Call& call, int count) override;
  Fallible<Done> set_protection(const Call& call, const SetProtection& change) override;
  void doubt_instances() override { relist_at_ = long_ago; }

 private:
  struct Task {
    std::optional<WallTime> launched;
    std::string host;
    bool running = false;
    bool stopping = false;
  };
  using Tasks = std::map<std::string, Task>;
  using Expiries = std::map<std::string, WallTime>;

  Fallible<Done> relist(const Call& call, const EcsService& service);
  Fallible<Tasks> describe_tasks(const Call& call, const std::vector<std::string>& arns);
  Fallible<Expiries> read_protection(const Call& call, const std::vector<std::string>& arns);
  [[nodiscard]] bool settled(const EcsService& service) const;

  EcsPlatform place_;
  AwsApi& api_;
  EcsCluster& cluster_;
  EcsService listed_for_;
  SteadyTime relist_at_ = long_ago;
  Tasks tasks_;
  Expiries protected_until_;
  std::string protection_problem_;
  int protection_changes_ = 0;
};

}  // namespace breakeven::connectors

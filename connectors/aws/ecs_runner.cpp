#include "connectors/aws/ecs_runner.hpp"

#include <fmt/core.h>

#include "connectors/common/retry.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

constexpr Duration task_list_life = 60s;

// Copies of `operation`, each for `size` of the tasks at most.
std::vector<AwsOperation> in_batches(const AwsOperation& operation,
                                     const std::vector<std::string>& arns, std::size_t size) {
  std::vector<AwsOperation> batches;
  for (std::size_t index = 0; index < arns.size(); ++index) {
    if (index % size == 0) batches.emplace_back(operation).body["tasks"].emplace_array();
    batches.back().body["tasks"].get_array().emplace_back(arns[index]);
  }
  return batches;
}

std::string private_address(Json task) {
  for (const Json attachment : task["attachments"].items()) {
    if (attachment["type"].text() != "ElasticNetworkInterface") continue;
    for (const Json detail : attachment["details"].items()) {
      if (detail["name"].text() == "privateIPv4Address") return detail["value"].string();
    }
  }
  const Json network = task["containers"].at(0)["networkInterfaces"].at(0);
  return network[network["privateIpv4Address"].exists() ? "privateIpv4Address" : "ipv6Address"]
      .string();
}

std::optional<Failure> protection_failure(Json reply, bool protecting) {
  if (!reply["protectedTasks"].is_array() && !reply["failures"].is_array()) {
    return unreadable("ECS", "it does not say which tasks are protected");
  }
  for (const Json failure : reply["failures"].items()) {
    const std::string_view reason = failure["reason"].text();
    const bool gone = reason == "MISSING" || reason == "TASK_STOPPING_OR_STOPPED";
    if (gone && !protecting) continue;
    const Fault other =
        reason == "DEPLOYMENT_BLOCKED" ? Fault::deployment_blocked : Fault::rejected;
    return Failure{gone ? Fault::not_found : other,
                   fmt::format("ECS UpdateTaskProtection answered {} for {}", excerpt(reason),
                               excerpt(failure["arn"].text()))};
  }
  return std::nullopt;
}

}  // namespace

AwsOperation update_service(const EcsPlatform& place, int count) {
  AwsOperation operation = ecs_operation(place, "UpdateService");
  operation.body["service"] = place.service;
  operation.body["desiredCount"] = count;
  operation.effect = Effect::write;
  return operation;
}

std::vector<AwsOperation> update_protection(const EcsPlatform& place, const SetProtection& change) {
  AwsOperation operation = ecs_operation(place, "UpdateTaskProtection");
  operation.effect = Effect::write;
  operation.body["protectionEnabled"] = false;
  std::vector<AwsOperation> calls = in_batches(operation, change.release, 10);
  operation.body["protectionEnabled"] = true;
  operation.body["expiresInMinutes"] = std::clamp<std::int64_t>(
      std::chrono::ceil<std::chrono::minutes>(change.expiry).count(), 1, 2880);
  std::ranges::move(in_batches(operation, change.protect, 10), std::back_inserter(calls));
  return calls;
}

Fallible<Deployed> EcsRunner::read(const Call& call) {
  const Outcome<EcsService> service = co_await cluster_.describe(api_, call, place_);
  if (!service) co_return service.error();
  if (*service != listed_for_ || !settled(*service) || call.now().steady >= relist_at_) {
    const Outcome<Done> listed = co_await relist(call, *service);
    if (!listed) co_return listed.error();
  }
  Deployed deployed{{.desired = service->desired,
                     .deploying = service->deploying,
                     .problem = protection_problem_}};
  const WallTime now = call.now().wall;
  for (const auto& [arn, task] : tasks_) {
    const auto expiry = protected_until_.find(arn);
    deployed.reading.instances.push_back(
        {.id = arn,
         .launched = task.launched,
         .is_protected = expiry != protected_until_.end() && expiry->second > now,
         .stopping = task.stopping});
    deployed.hosts.push_back(task.running ? task.host : "");
  }
  co_return deployed;
}

// ECS is eventually consistent, so a list is trusted only once it agrees with the counts.
bool EcsRunner::settled(const EcsService& service) const {
  const auto steady = [](const auto& task) { return task.second.running && !task.second.stopping; };
  return !service.deploying && service.running == service.desired && service.pending == 0 &&
         std::ssize(tasks_) == service.desired && std::ranges::all_of(tasks_, steady);
}

Fallible<Done> EcsRunner::relist(const Call& call, const EcsService& service) {
  AwsOperation operation = ecs_operation(place_, "ListTasks");
  operation.body["serviceName"] = name_in_arn(place_.service);
  const auto arns = co_await api_.list(call, std::move(operation), "taskArns");
  if (!arns) co_return arns.error();
  Outcome<Tasks> tasks = co_await describe_tasks(call, *arns);
  if (!tasks) co_return tasks.error();
  tasks_ = std::move(*tasks);
  listed_for_ = service;
  relist_at_ = call.now().steady + task_list_life;

  // Without this read, protection is still known from the changes made here.
  const int changes = protection_changes_;
  const Call brief = call.within(2s);
  Outcome<Expiries> expiries = co_await read_protection(brief, *arns);
  protection_problem_ = expiries ? "" : expiries.error().message;
  if (expiries && changes == protection_changes_) protected_until_ = std::move(*expiries);
  std::erase_if(protected_until_, [&](const auto& task) { return !tasks_.contains(task.first); });
  co_return Done{};
}

Fallible<EcsRunner::Tasks> EcsRunner::describe_tasks(const Call& call,
                                                     const std::vector<std::string>& arns) {
  Tasks tasks;
  std::vector<std::string> unknown;
  for (const std::string& arn : arns) {
    const auto known = tasks_.find(arn);
    if (known != tasks_.end() && known->second.running && !known->second.host.empty()) {
      tasks.insert(*known);
    } else {
      // If ECS cannot describe it yet, it still counts, as an instance that is not ready.
      tasks[arn];
      unknown.push_back(arn);
    }
  }
  for (const AwsOperation& batch :
       in_batches(ecs_operation(place_, "DescribeTasks"), unknown, 100)) {
    const auto document = co_await api_.send(call, batch);
    if (!document) co_return document.error();
    const Json described = Json(*document)["tasks"];
    if (!described.is_array()) co_return unreadable("ECS", "it holds no tasks");
    for (const Json task : described.items()) {
      const auto listed = tasks.find(task["taskArn"].string());
      if (listed == tasks.end()) continue;
      listed->second = {from_epoch_seconds(task["createdAt"].number()), private_address(task),
                        task["lastStatus"].text() == "RUNNING",
                        task["desiredStatus"].text() == "STOPPED"};
    }
  }
  co_return tasks;
}

Fallible<EcsRunner::Expiries> EcsRunner::read_protection(const Call& call,
                                                         const std::vector<std::string>& arns) {
  Expiries expiries;
  for (const AwsOperation& batch :
       in_batches(ecs_operation(place_, "GetTaskProtection"), arns, 10)) {
    const auto document = co_await api_.send(call, batch);
    if (!document) co_return document.error();
    for (const Json task : Json(*document)["protectedTasks"].items()) {
      if (!task["protectionEnabled"].is_true()) continue;
      expiries[task["taskArn"].string()] =
          from_epoch_seconds(task["expirationDate"].number()).value_or(WallTime::max());
    }
  }
  co_return expiries;
}

Fallible<Done> EcsRunner::set_count(const Call& call, int count) {
  const AwsOperation operation = update_service(place_, count);
  const auto reply = co_await api_.send(call, operation);
  doubt_instances();
  if (reply && !Json(*reply)["service"].exists()) co_return unreadable("ECS", "it has no service");
  co_return without_value(reply);
}

Fallible<Done> EcsRunner::set_protection(const Call& call, const SetProtection& change) {
  std::optional<Failure> failure;
  for (const AwsOperation& batch : update_protection(place_, change)) {
    const bool protecting = batch.body.at("protectionEnabled").get_bool();
    const WallTime expiry = protecting ? call.now().wall + change.expiry : WallTime{};
    const auto reply = co_await api_.send(call, batch);
    ++protection_changes_;
    const auto refusal = reply ? protection_failure(*reply, protecting) : reply.error();
    if (refusal) doubt_instances();
    if (!reply) co_return unknown_if_accepted(call, reply.error());
    // One task that has gone must not leave those in later batches unprotected.
    if (!failure) failure = refusal;
    for (const Json task : batch.body.at("tasks").get_array()) {
      protected_until_[task.string()] = refusal ? WallTime{} : expiry;
    }
  }
  if (failure) co_return *failure;
  co_return Done{};
}

}  // namespace breakeven::connectors

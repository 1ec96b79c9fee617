#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

// Where a runner and its signals live. It holds no secret, so it can be stored, and a runner that
// has left the config can still be restored.

namespace breakeven {

struct EcsPlatform {
  std::string cluster;
  std::string service;
  std::string region;  // Empty: from the environment or the profile.
  bool operator==(const EcsPlatform&) const = default;
};

struct KubernetesPlatform {
  std::string namespace_name;
  std::string deployment;
  // Empty: the pod's own service account.
  std::string url;
  std::string token_file;
  std::string ca_file;
  bool operator==(const KubernetesPlatform&) const = default;
};

// An operator's programs, run with no shell. "{count}" in `set` stands for the count.
struct CommandPlatform {
  std::vector<std::string> set;
  std::vector<std::string> get;  // Prints the current count.
  bool operator==(const CommandPlatform&) const = default;
};

// Tells a person the count to set.
struct AdvicePlatform {
  bool operator==(const AdvicePlatform&) const = default;
};

using Platform = std::variant<EcsPlatform, KubernetesPlatform, CommandPlatform, AdvicePlatform>;

// Each instance's own endpoint.
struct InstanceSignal {
  enum class Format : std::uint8_t { actuator_json, prometheus_text };
  Format format = Format::actuator_json;
  int port = 8080;
  std::string path;                // Empty: the format's usual path.
  std::vector<std::string> hosts;  // For platforms that list no instances.
  bool operator==(const InstanceSignal&) const = default;
};

struct PrometheusSignal {
  std::string url;
  std::string query;
  std::string token_file;
  std::string ca_file;
  bool operator==(const PrometheusSignal&) const = default;
};

struct CloudWatchSignal {
  std::string region;
  std::string expression;  // A Metrics Insights query; or else name one metric:
  std::string metric_namespace;
  std::string metric;
  std::vector<std::pair<std::string, std::string>> dimensions;
  std::string statistic = "Average";
  bool operator==(const CloudWatchSignal&) const = default;
};

struct SqsSignal {
  std::string queue_url;
  std::string region;
  bool operator==(const SqsSignal&) const = default;
};

using Signal = std::variant<InstanceSignal, PrometheusSignal, CloudWatchSignal, SqsSignal>;

struct RunnerAddress {
  Platform platform;
  std::optional<Signal> load;   // Running tasks. Only an InstanceSignal shows who is idle.
  std::optional<Signal> queue;  // Waiting tasks.
  std::optional<Signal> cpu;    // Percent in use; an instance takes no task above 80.
  std::string matillion_agent;  // For pause, executions and schedules.
  bool operator==(const RunnerAddress&) const = default;
};

}  // namespace breakeven

#include "connectors/checkup/survey.hpp"

#include "connectors/aws/ecs_cluster.hpp"
#include "connectors/common/retry.hpp"
#include "connectors/snowflake/sql.hpp"
#include "connectors/snowflake/warehouses.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

using Places = std::vector<EcsPlatform>;

Fallible<WarehouseSurvey> read_account(const Call& call, const SnowflakeAccount& account) {
  SqlApi api(account);
  const PollWarehouses poll;
  Answer answer = co_await carry_out(api, call, poll);
  if (const auto* failure = std::get_if<Failure>(&answer)) co_return *failure;
  WarehouseSurvey survey{account.role, std::get<std::vector<WarehouseReading>>(std::move(answer))};
  const SqlStatement statement{std::string(whoami_sql)};
  const RowSink sink = [&](const Row& row) { survey.role = quote_name(row.text("role_name")); };
  // If this fails, the configured role will do.
  std::ignore = co_await api.read(call, statement, sink);
  co_return survey;
}

Fallible<Places> list_services(AwsApi& api, const Call& call, const std::string& region) {
  AwsOperation operation{aws_ecs, region, "ListClusters"};
  const auto clusters = co_await api.list(call, operation, "clusterArns");
  if (!clusters) co_return clusters.error();
  Places places;
  for (const std::string& cluster : *clusters) {
    EcsPlatform place{.cluster = name_in_arn(cluster), .region = region};
    operation = ecs_operation(place, "ListServices");
    const auto services = co_await api.list(call, operation, "serviceArns");
    if (!services) co_return services.error();
    for (const std::string& service : *services) {
      place.service = name_in_arn(service);
      places.push_back(place);
    }
  }
  co_return places;
}

bool is_matillion(const EcsContainer& container) {
  return to_lower(container.image).find("matillion") != std::string::npos;
}

// None for a service that does not run Matillion, unless it was `named`.
Fallible<std::optional<FoundRunner>> runner_at(AwsApi& api, const Call& call,
                                               const EcsPlatform& place, bool named) {
  EcsCluster cluster;
  const Outcome<EcsService> service = co_await cluster.describe(api, call, place);
  if (!service && (named || is_transient(service.error()))) co_return service.error();
  std::optional<FoundRunner> runner;
  if (!service) co_return runner;
  if (named) runner = FoundRunner{place, service->desired};
  const auto containers = co_await describe_containers(api, call, place.region, *service);
  if (!containers && !named) co_return containers.error();
  if (!containers) co_return runner;
  const auto agent = std::ranges::find_if(*containers, is_matillion);
  if (agent == containers->end()) co_return runner;
  runner = FoundRunner{place, service->desired};
  if (agent->ports.size() == 1) runner->port = agent->ports.front();
  co_return runner;
}

Fallible<std::vector<FoundRunner>> find_runners(const Call& call,
                                                const std::vector<std::string>& wanted,
                                                const std::string& given_region) {
  AwsApi api(call.environment());
  const Outcome<std::string> region = api.setup().region(given_region);
  if (!region) co_return region.error();
  Outcome<Places> places = Places();
  for (const std::string& name : wanted) {
    places->push_back({name.substr(0, name.find('/')), name.substr(name.find('/') + 1), *region});
  }
  if (wanted.empty()) places = co_await list_services(api, call, *region);
  if (!places) co_return places.error();

  std::vector<FoundRunner> runners;
  for (const EcsPlatform& place : *places) {
    const auto runner = co_await runner_at(api, call, place, !wanted.empty());
    if (!runner) co_return runner.error();
    if (*runner) runners.push_back(**runner);
  }
  co_return runners;
}

}  // namespace

Outcome<WarehouseSurvey> survey_warehouses(const SnowflakeAccount& account) {
  Outcome<WarehouseSurvey> survey = out_of_time();
  run_blocking(2 * statement_deadline,
               [&](const Call& call) { return into(survey, read_account(call, account)); });
  return survey;
}

Outcome<std::vector<FoundRunner>> survey_runners(const std::vector<std::string>& wanted,
                                                 const std::string& region,
                                                 const BackendOptions& options) {
  Outcome<std::vector<FoundRunner>> runners = out_of_time();
  run_blocking(
      1min, [&](const Call& call) { return into(runners, find_runners(call, wanted, region)); },
      options);
  return runners;
}

bool has_aws_region(const Environment& environment) {
  return static_cast<bool>(AwsSetup(environment).region(""));
}

}  // namespace breakeven::connectors

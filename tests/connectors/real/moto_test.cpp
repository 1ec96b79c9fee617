#include <fmt/core.h>

#include "connectors/aws/api.hpp"
#include "connectors/checkup/checkup.hpp"
#include "connectors/checkup/survey.hpp"
#include "tests/connectors/script.hpp"

namespace breakeven::test {

// moto is another implementation of AWS's APIs. It starts slowly, so the tests share one.
class Moto : public Scripted {
 protected:
  static void SetUpTestSuite() {
    if (!on_path("moto_server")) return;
    port = free_port();
    moto.emplace(
        std::vector<std::string>{"moto_server", "-H", "127.0.0.1", "-p", std::to_string(port)},
        Variables{{"AWS_EC2_METADATA_DISABLED", "true"}, {"MOTO_EC2_LOAD_DEFAULT_AMIS", "false"}});
    wait_until([] { return is_listening(port) || !moto->running(); });
  }
  static void TearDownTestSuite() { moto.reset(); }

  void SetUp() override {
    if (!moto) GTEST_SKIP() << "moto_server is not on PATH";
    ASSERT_TRUE(moto->running()) << moto->err();
    environment["AWS_ENDPOINT_URL"] = url();
    now = connectors::real_now();
  }

  static std::string url() { return "http://127.0.0.1:" + std::to_string(port); }

  // With no deadline to speak of, since moto loads each service at its first call.
  static boost::json::value call(const connectors::AwsService& service, std::string_view operation,
                                 std::string body) {
    const auto reply = http::fetch(
        {.method = "POST",
         .url = url(),
         .headers = {{"Content-Type", fmt::format("application/x-amz-json-{}", service.dialect)},
                     {"X-Amz-Target", fmt::format("{}.{}", service.target, operation)}},
         .body = std::move(body),
         .timeout = 2min,
         .user = "KEYID",
         .password = Secret("aws-secret"),
         .aws_scope = fmt::format("eu-west-1:{}", service.prefix)});
    if (!reply || !reply->ok())
      throw std::runtime_error(reply ? reply->body : reply.error().message);
    return reply->body.empty() ? boost::json::value() : body_of({.body = reply->body});
  }

  void make_service(const std::string& cluster) {
    call(connectors::aws_ecs, "CreateCluster", fmt::format(R"({{"clusterName":"{}"}})", cluster));
    call(connectors::aws_ecs, "RegisterTaskDefinition",
         R"({"family":"runner","containerDefinitions":[
      {"name":"agent","image":"public.ecr.aws/matillion/etl-agent:current","memory":512}]})");
    call(
        connectors::aws_ecs, "CreateService",
        fmt::format(
            R"({{"cluster":"{}","serviceName":"runner","taskDefinition":"runner","desiredCount":2}})",
            cluster));
    runner.platform = EcsPlatform{cluster, "runner"};
  }

  void make_queue(const std::string& name, int messages) {
    const auto made =
        call(connectors::aws_sqs, "CreateQueue", fmt::format(R"({{"QueueName":"{}"}})", name));
    const std::string queue(made.at("QueueUrl").as_string());
    for (int sent = 0; sent < messages; ++sent) {
      call(connectors::aws_sqs, "SendMessage",
           fmt::format(R"({{"QueueUrl":"{}","MessageBody":"x"}})", queue));
    }
    runner.queue = SqsSignal{queue};
  }

  static inline std::optional<Child> moto;
  static inline int port = 0;
};

TEST_F(Moto, EcsChangesAServicesDesiredCount) {
  make_service("etl");
  EXPECT_EQ(poll().desired, 2);
  answer<Done>(SetCount{address(), 5});
  const auto described =
      call(connectors::aws_ecs, "DescribeServices", R"({"cluster":"etl","services":["runner"]})");
  EXPECT_EQ(described.at_pointer("/services/0/desiredCount"), 5);
  EXPECT_EQ(poll().desired, 5);

  for (const EcsPlatform& missing : {EcsPlatform{"etl", "other"}, EcsPlatform{"other", "runner"}}) {
    runner.platform = missing;
    EXPECT_EQ(failure(PollRunner{address()}).fault, Fault::not_found) << missing.cluster;
    EXPECT_EQ(failure(SetCount{address(), 1}).fault, Fault::not_found) << missing.cluster;
  }
}

TEST_F(Moto, ARunnerIsFoundAndItsRivalAndStopTimeoutAreNamed) {
  make_service("rivals");
  call(connectors::aws_autoscaling, "RegisterScalableTarget", R"({"ServiceNamespace":"ecs",
    "ResourceId":"service/rivals/runner","ScalableDimension":"ecs:service:DesiredCount",
    "MinCapacity":1,"MaxCapacity":4})");
  const BackendOptions options{.environment = environment};
  const auto found = connectors::survey_runners({}, "", options);
  ASSERT_TRUE(found) << found.error().message;
  EXPECT_THAT(*found,
              testing::Contains(testing::Field(&connectors::FoundRunner::place,
                                               EcsPlatform{"rivals", "runner", "eu-west-1"})));
  std::string fixes;
  for (const auto& finding : connectors::check_connections(
           {.runners = {{.name = "etl", .address = address()}}}, {}, options)) {
    fixes += finding.fix;
  }
  EXPECT_THAT(fixes, HasSubstr("--resource-id service/rivals/runner"));
  EXPECT_THAT(fixes, HasSubstr(R"("stopTimeout": 120)"));
}

TEST_F(Moto, SqsGivesTheWaitingMessages) {
  make_queue("jobs", 3);
  EXPECT_EQ(poll().queued, 3);
  std::get<SqsSignal>(*runner.queue).queue_url += "-gone";
  EXPECT_THAT(poll().problem, testing::ContainsRegex("DoesNotExist|NonExistent"));
}

TEST_F(Moto, CloudWatchGivesTheLatestPoint) {
  for (const auto& [age, value] : {std::pair{4min, 40.0}, std::pair{2min, 71.5}}) {
    call(
        connectors::aws_cloudwatch, "PutMetricData",
        fmt::format(
            R"({{"Namespace":"Runners","MetricData":[{{"MetricName":"Cpu","Value":{},"Timestamp":{:.0f},
          "Dimensions":[{{"Name":"Service","Value":"runner"}}]}}]}})",
            value, epoch(age)));
  }
  CloudWatchSignal signal{
      .metric_namespace = "Runners", .metric = "Cpu", .dimensions = {{"Service", "runner"}}};
  runner.cpu = signal;
  EXPECT_EQ(poll().cpu_percent, 71.5) << poll().problem;
  signal.metric = "Other";
  runner.cpu = signal;
  EXPECT_THAT(poll().problem, HasSubstr("no point"));
}

// moto keeps accounts apart, so the queue shows whose keys are in use.
TEST_F(Moto, WebIdentityGivesTheKeysOfItsRole) {
  make_queue("private", 1);
  EXPECT_EQ(poll().queued, 1);
  environment.erase("AWS_ACCESS_KEY_ID");
  environment["AWS_WEB_IDENTITY_TOKEN_FILE"] = folder.write("identity", "header.claims.signature");
  environment["AWS_ROLE_ARN"] = "arn:aws:iam::123456789012:role/breakeven";
  restart();
  EXPECT_EQ(poll().queued, 1) << poll().problem;
  environment["AWS_ROLE_ARN"] = "arn:aws:iam::111111111111:role/stranger";
  restart();
  EXPECT_THAT(poll().problem, testing::ContainsRegex("DoesNotExist|NonExistent"));
}

}  // namespace breakeven::test

#include <fmt/core.h>

#include "connectors/checkup/access.hpp"
#include "connectors/checkup/checkup.hpp"
#include "connectors/http/client.hpp"
#include "tests/connectors/script.hpp"

namespace breakeven::test {

// An API server with no controllers and no nodes, so the test makes the pods itself.
class RealKubernetes : public Scripted {
 protected:
  void SetUp() override {
    if (!on_path("kube-apiserver") || !on_path("etcd")) {
      GTEST_SKIP() << "kube-apiserver and etcd are not both on PATH";
    }
    const std::string store = fmt::format("http://127.0.0.1:{}", free_port());
    const std::string peer = fmt::format("http://127.0.0.1:{}", free_port());
    etcd.emplace(std::vector<std::string>{
        "etcd", "--data-dir=" + folder.file("etcd"), "--listen-client-urls=" + store,
        "--advertise-client-urls=" + store, "--listen-peer-urls=" + peer,
        "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer});
    const std::string key = folder.file("key.pem");
    run({"openssl", "genrsa", "-out", key, "2048"});
    const std::string tokens =
        folder.write("tokens.csv", "admin,admin,1,system:masters\ndaemon,breakeven,2\n");
    const int port = free_port();
    api_server.emplace(std::vector<std::string>{
        "kube-apiserver", "--etcd-servers=" + store, "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
        fmt::format("--secure-port={}", port), "--cert-dir=" + folder.file("certs"),
        "--service-account-issuer=test", "--service-account-key-file=" + key,
        "--service-account-signing-key-file=" + key, "--token-auth-file=" + tokens,
        "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount"});
    place = {"etl", "runner", fmt::format("https://127.0.0.1:{}", port),
             folder.write("token", "daemon"), folder.file("certs/apiserver.crt")};
    runner = {.platform = place, .load = InstanceSignal{.port = server.port()}};
    ASSERT_TRUE(
        wait_until([&] { return admin("GET", "/readyz") || !api_server->running(); }, 3min));
    ASSERT_TRUE(api_server->running()) << api_server->err();
  }

  testing::AssertionResult admin(const char* method, const std::string& path,
                                 std::string yaml = "") {
    const bool patch = std::string_view(method) == "PATCH";
    const auto reply = http::fetch(
        {.method = method,
         .url = place.url + path,
         .headers = {{"Content-Type", patch ? "application/merge-patch+json" : "application/yaml"}},
         .body = std::move(yaml),
         .timeout = 1min,
         .ca_file = place.ca_file,
         .bearer = Secret("admin")});
    if (reply && reply->ok()) return testing::AssertionSuccess();
    return testing::AssertionFailure() << (reply ? reply->body : reply.error().message);
  }

  void make_runner() {
    const std::string spec = "spec: {containers: [{name: agent, image: agent}]}";
    ASSERT_TRUE(admin("POST", "/api/v1/namespaces", "metadata: {name: etl}"));
    ASSERT_TRUE(admin(
        "POST", "/apis/apps/v1/namespaces/etl/deployments",
        "metadata: {name: runner}\nspec: {replicas: 2, selector: {matchLabels: {app: runner}}, "
        "template: {metadata: {labels: {app: runner}}, " +
            spec + "}}"));
    for (const auto& [name, app] : {std::pair{"a", "runner"}, {"b", "runner"}, {"c", "other"}}) {
      ASSERT_TRUE(
          admin("POST", pods,
                fmt::format("metadata: {{name: {}, labels: {{app: {}}}}}\n{}", name, app, spec)));
    }
    ASSERT_TRUE(admin("PATCH", pods + "/a/status",
                      R"({"status":{"phase":"Running","podIP":"127.0.0.1"}})"));
    server.on("/actuator/info",
              text_reply(R"({"activeTaskCount":7,"activeRequestCount":0,"openSessionsCount":0})"));
  }

  void grant_printed_role() {
    const std::string rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/etl";
    ASSERT_TRUE(admin("POST", rbac + "/roles", connectors::kubernetes_roles(settings())));
    ASSERT_TRUE(admin("POST", rbac + "/rolebindings",
                      "metadata: {name: breakeven}\nroleRef: {kind: Role, name: breakeven}\n"
                      "subjects: [{kind: User, name: breakeven}]"));
    ASSERT_TRUE(wait_until(
        [&] { return std::holds_alternative<RunnerReading>(ask(PollRunner{address()})); }));
  }

  Settings settings() { return {.runners = {{.name = "etl", .address = address()}}}; }

  std::vector<std::string> complaints() {
    std::vector<std::string> fixes;
    for (const auto& finding :
         connectors::check_connections(settings(), {}, {.environment = environment})) {
      if (finding.level != connectors::Finding::Level::ok)
        fixes.push_back(finding.message + finding.fix);
    }
    return fixes;
  }

  const std::string pods = "/api/v1/namespaces/etl/pods";
  KubernetesPlatform place;
  std::optional<Child> etcd;
  std::optional<Child> api_server;
};

TEST_F(RealKubernetes, TheLeastRoleReadsProtectsAndScales) {
  ASSERT_NO_FATAL_FAILURE(make_runner());
  EXPECT_EQ(failure(SetCount{address(), 3}).fault, Fault::denied);
  ASSERT_NO_FATAL_FAILURE(grant_printed_role());

  const RunnerReading reading = poll();
  EXPECT_EQ(reading.desired, 2);
  ASSERT_THAT(reading.instances, SizeIs(2));
  EXPECT_EQ(reading.instances[0].tasks, 7);
  EXPECT_TRUE(reading.instances[0].launched);
  EXPECT_EQ(reading.instances[1].tasks, std::nullopt);

  answer<Done>(SetProtection{address(), {"a"}, {"b", "gone"}});
  EXPECT_TRUE(poll().instances.at(0).is_protected);
  answer<Done>(SetProtection{address(), {"b"}, {"a"}});
  EXPECT_FALSE(poll().instances.at(0).is_protected);
  EXPECT_TRUE(poll().instances.at(1).is_protected);
  for (const int count : {5, 0}) {
    answer<Done>(SetCount{address(), count});
    EXPECT_EQ(poll().desired, count);
  }

  ASSERT_TRUE(admin("DELETE", pods + "/b"));
  EXPECT_THAT(complaints(), IsEmpty());
  ASSERT_TRUE(admin("POST", "/apis/autoscaling/v2/namespaces/etl/horizontalpodautoscalers",
                    "metadata: {name: rival}\nspec: {maxReplicas: 4, scaleTargetRef: "
                    "{apiVersion: apps/v1, kind: Deployment, name: runner}}"));
  EXPECT_THAT(complaints(), ElementsAre(HasSubstr("kubectl -n etl delete hpa rival")));

  folder.write("token", "expired");
  EXPECT_EQ(failure(PollRunner{address()}).fault, Fault::unauthorized);
}

}  // namespace breakeven::test

#include "connectors/http/client.hpp"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>

#include "tests/connectors/script.hpp"

namespace breakeven::test {

class HttpClient : public Scripted {
 protected:
  Outcome<http::ClientReply> send(http::ClientRequest request) {
    std::optional<Outcome<http::ClientReply>> outcome;
    client->send(std::move(request), [&](auto reply) { outcome = std::move(reply); });
    EXPECT_FALSE(outcome);
    run_until([&] { return outcome.has_value(); });
    return *outcome;
  }

  std::optional<http::Client> client{std::in_place, io()};
};

TEST_F(HttpClient, AnyStatusIsAReplyAndARedirectIsNotFollowed) {
  server.on("/moved", {302, {{"Location", server.url() + "/elsewhere"}, {"Retry-After", "7"}}});
  const auto reply = send({.url = server.url() + "/moved", .bearer = Secret("token")});
  EXPECT_EQ(reply->status, 302);
  EXPECT_EQ(reply->retry_after, 7s);
  ASSERT_THAT(server.seen(), SizeIs(1));
  EXPECT_EQ(server.seen()[0].header("authorization"), "Bearer token");
  EXPECT_THAT(server.seen()[0].header("user-agent"), testing::StartsWith("breakeven/"));
}

TEST_F(HttpClient, ItTellsWhatWasNeverSentFromWhatMayHaveLanded) {
  const std::string closed = "http://127.0.0.1:" + std::to_string(free_port()) + "/hook-secret";
  const Failure refused = send({.url = closed}).error();
  EXPECT_EQ(refused.fault, Fault::unreachable);
  EXPECT_THAT(
      refused.message,
      testing::MatchesRegex("Failed to connect to 127.0.0.1 port [0-9]+: Connection refused"));
  server.on("/drop", hang_up);
  EXPECT_EQ(send({.method = "POST", .url = server.url() + "/drop"}).error().fault,
            Fault::unknown_outcome);
}

TEST_F(HttpClient, RequestsShareAConnectionAndAPostIsNeverSentAgainOnAnother) {
  for (int sent = 0; sent < 3; ++sent) EXPECT_TRUE(send({.url = server.url()}));
  const std::string sockets = read_file("/proc/net/tcp");
  const std::string connected = fmt::format("0100007F:{:04X} 01 ", server.port());
  EXPECT_NE(sockets.find(connected), std::string::npos);
  EXPECT_EQ(sockets.find(connected), sockets.rfind(connected));

  server.on("POST", hang_up);
  EXPECT_EQ(send({.method = "POST", .url = server.url()}).error().fault, Fault::unknown_outcome);
  EXPECT_THAT(server.seen("POST"), SizeIs(1));
}

TEST_F(HttpClient, ASilentServerRunsOutOfTime) {
  server.on("/", silence);
  EXPECT_EQ(send({.url = server.url(), .timeout = 50ms}).error().message, "no reply came in time");
}

TEST_F(HttpClient, AReplyPastTheLimitIsRefused) {
  server.on("/", text_reply(std::string(1 << 20, 'x')));
  EXPECT_EQ(send({.url = server.url(), .max_reply = 1 << 20})->body.size(), 1U << 20);
  EXPECT_EQ(send({.url = server.url(), .max_reply = 4096}).error().fault, Fault::malformed);
}

TEST_F(HttpClient, ALineBreakInAHeaderAndAnotherProtocolAreRefused) {
  EXPECT_EQ(send({.url = server.url(), .bearer = Secret("a\r\nb: c")}).error().fault,
            Fault::rejected);
  EXPECT_EQ(send({.url = "file://" + folder.write("text", "text")}).error().fault, Fault::rejected);
  EXPECT_THAT(server.seen(), IsEmpty());
}

TEST_F(HttpClient, TheCertificateAndItsNameAreVerified) {
  const auto serve_as = [&](const std::string& name) {
    const http::TlsFiles files{folder.file("cert.pem"), folder.file("key.pem")};
    run({"openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
         "subjectAltName=" + name, "-keyout", files.key, "-out", files.certificate});
    return std::make_unique<Script>(http::ServerOptions{.tls = files});
  };
  const auto right = serve_as("IP:127.0.0.1");
  EXPECT_EQ(send({.url = right->url()}).error().fault, Fault::unreachable);
  EXPECT_EQ(send({.url = right->url(), .ca_file = folder.file("cert.pem")})->status, 404);
  const auto wrong = serve_as("DNS:other.test");
  EXPECT_FALSE(http::fetch({.url = wrong->url(), .ca_file = folder.file("cert.pem")}));
  EXPECT_THAT(wrong->seen(), IsEmpty());
}

TEST_F(HttpClient, ACallbackMayEndTheClientWithOthersUnderWay) {
  server.on("/slow", silence);
  client->send({.url = server.url() + "/slow"}, [](const auto&) { ADD_FAILURE(); });
  client->send({.url = server.url()}, [&](const auto&) { client.reset(); });
  io().run();
  EXPECT_FALSE(client);
}

TEST(Urls, OnlyLoopbackIsLoopback) {
  for (const char* url :
       {"http://127.0.0.1:1/", "http://127.9.9.9", "http://[::1]:80", "http://LOCALHOST"}) {
    EXPECT_TRUE(http::is_loopback(http::host_of(url))) << url;
  }
  for (const char* url : {"http://127.0.0.1.example.test", "http://127.0.0.1@example.test", ""}) {
    EXPECT_FALSE(http::is_loopback(http::host_of(url))) << url;
  }
}

}  // namespace breakeven::test

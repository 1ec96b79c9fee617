#include "connectors/aws/credentials.hpp"

#include "tests/connectors/script.hpp"

namespace breakeven::test {

class AwsChain : public Scripted {
 protected:
  AwsChain() {
    environment.erase("AWS_ACCESS_KEY_ID");
    environment.erase("AWS_SECRET_ACCESS_KEY");
    runner.platform = EcsPlatform{"etl", "runner"};
    server.on("UpdateService", text_reply(R"({"service":{}})"));
    server.on("Action=AssumeRole", text_reply(R"(<Response><Result><Credentials>
      <AccessKeyId>ROLE</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
      <SessionToken>role-session</SessionToken></Credentials></Result></Response>)"));
  }

  static std::string key_in(const ServerRequest& request) {
    const std::string_view header = request.header("authorization");
    const std::size_t start = header.find('=') + 1;
    return std::string(header.substr(start, header.find('/') - start));
  }

  std::string key_used() {
    answer<Done>(SetCount{address(), 2});
    return key_in(server.seen("UpdateService").back());
  }

  static ServerResponse keys(const char* id) {
    const auto expiry = std::chrono::floor<Duration>(std::chrono::system_clock::now()) + 1h;
    return json_reply({{"AccessKeyId", id},
                       {"SecretAccessKey", "s"},
                       {"Token", "session"},
                       {"Expiration", format_time(expiry)}});
  }
};

TEST_F(AwsChain, EachSourceComesBeforeTheNext) {
  const auto now_uses = [&] {
    restart();
    return key_used();
  };
  EXPECT_THAT(failure(SetCount{address(), 2}).message, HasSubstr("no AWS credentials"));

  environment["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = server.url();
  environment["AWS_EC2_METADATA_DISABLED"] = "false";
  server.on("PUT /latest/api/token", text_reply("pass"));
  server.on("security-credentials/", text_reply("role\n"));
  server.on("security-credentials/role", keys("INSTANCE"));
  EXPECT_EQ(now_uses(), "INSTANCE");
  EXPECT_EQ(server.seen("credentials/role").at(0).header("x-aws-ec2-metadata-token"), "pass");

  environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = server.url() + "/container";
  environment["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = folder.write("pod", "pod-token\n");
  server.on("/container", keys("CONTAINER"));
  EXPECT_EQ(now_uses(), "CONTAINER");
  EXPECT_EQ(server.seen("/container").at(0).header("authorization"), "pod-token");
  EXPECT_EQ(server.seen().back().header("x-amz-security-token"), "session");

  const std::string printed = folder.write("my keys", keys("PROCESS").body);
  folder.write(".aws/config", "[default]\ncredential_process = cat \"" + printed + "\"\n");
  EXPECT_EQ(now_uses(), "PROCESS");

  folder.write(".aws/credentials", "[default]\naws_access_key_id=FILE\naws_secret_access_key=s");
  EXPECT_EQ(now_uses(), "FILE");

  environment["AWS_WEB_IDENTITY_TOKEN_FILE"] = folder.write("identity", "a+b");
  environment["AWS_ROLE_ARN"] = "arn:aws:iam::0:role/r";
  EXPECT_EQ(now_uses(), "ROLE");
  EXPECT_EQ(server.seen("WebIdentityToken=a%2Bb").at(0).header("authorization"), "");

  environment["AWS_ACCESS_KEY_ID"] = "VARIABLE";
  environment["AWS_SECRET_ACCESS_KEY"] = "s";
  EXPECT_EQ(now_uses(), "VARIABLE");
}

TEST_F(AwsChain, AProfileAssumesItsRoleWithItsSourcesKeys) {
  environment["AWS_PROFILE"] = "prod";
  folder.write(".aws/config", "[profile prod]\nrole_arn = r\nsource_profile = base\n");
  folder.write(".aws/credentials", "[base]\naws_access_key_id=BASE\naws_secret_access_key=s");
  EXPECT_EQ(key_used(), "ROLE");
  EXPECT_EQ(key_in(server.seen("AssumeRole&").at(0)), "BASE");
}

TEST_F(AwsChain, ABrokenProfileSaysWhyAndNeverFallsThrough) {
  environment["AWS_PROFILE"] = "prod";
  folder.write(".aws/credentials", "[default]\naws_access_key_id=OTHER\naws_secret_access_key=s");
  for (const auto& [config, why] : std::map<std::string, std::string>{
           {"", "AWS_PROFILE"},
           {"[profile prod]\nrole_arn = r\nsource_profile = prod", "source_profile"},
           {"[profile prod]\nsso_session = work", "export-credentials"},
           {"[profile prod]\ncredential_process = false", "status 1"}}) {
    folder.write(".aws/config", config);
    EXPECT_THAT(failure(SetCount{address(), 2}).message, HasSubstr(why));
  }
  EXPECT_THAT(server.seen(), IsEmpty());
}

TEST_F(AwsChain, KeysAreSharedAndRenewedBeforeTheyExpire) {
  environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = server.url() + "/container";
  server.on("/container", {keys("FIRST"), text_reply("", 500), keys("SECOND"), keys("THIRD")});
  ask_all(std::vector<Command>(20, {0, "etl", SetCount{address(), 2}}));
  EXPECT_THAT(server.seen("/container"), SizeIs(1));
  now = now + 50min;
  EXPECT_EQ(key_used(), "FIRST");  // The renewal failed, and these are still good.
  EXPECT_EQ(key_used(), "SECOND");
  server.on("UpdateService", {text_reply(R"({"__type":"ExpiredTokenException"})", 400),
                              text_reply(R"({"service":{}})")});
  EXPECT_EQ(key_used(), "THIRD");
}

// These only work addresses out; nothing is sent.
TEST(AwsAddresses, EndpointsFollowTheVariablesThenThePartition) {
  const auto url = [](Environment environment, const std::string& region) {
    return connectors::AwsSetup(std::move(environment)).url(connectors::aws_cloudwatch, region);
  };
  EXPECT_EQ(url({}, "eu-west-1"), "https://monitoring.eu-west-1.amazonaws.com");
  EXPECT_EQ(url({}, "cn-north-1"), "https://monitoring.cn-north-1.amazonaws.com.cn");
  EXPECT_EQ(url({}, "us-isob-east-1"), "https://monitoring.us-isob-east-1.sc2s.sgov.gov");
  EXPECT_EQ(url({{"AWS_USE_FIPS_ENDPOINT", "true"}}, "us-east-1"),
            "https://monitoring-fips.us-east-1.amazonaws.com");
  EXPECT_EQ(url({{"AWS_ENDPOINT_URL", "all"}, {"AWS_ENDPOINT_URL_CLOUDWATCH", "own"}}, "r"), "own");
  EXPECT_EQ(
      url({{"AWS_ENDPOINT_URL", "all"}, {"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true"}}, "r"),
      "https://monitoring.r.amazonaws.com");
}

TEST(AwsAddresses, TheConfigFileIsReadAsPeopleSaveIt) {
  const TempFolder folder;
  const std::string file = folder.write(
      "config",
      "\xEF\xBB\xBF[ profile  prod ] # live\r\n; region = no\r\n  REGION='eu-west-2'\r\n\r\n"
      "  services = local\r\n[services local]\r\necs =\r\n  endpoint_url = own\r\n");
  const connectors::AwsSetup setup({{"AWS_CONFIG_FILE", file}, {"AWS_PROFILE", "prod"}});
  EXPECT_EQ(*setup.region(""), "eu-west-2");
  EXPECT_EQ(setup.url(connectors::aws_ecs, "r"), "own");
  EXPECT_FALSE(setup.region("example.test/"));
}

TEST(AwsAddresses, AContainersKeysNeverCrossANetworkInTheClear) {
  const auto allowed = [](const char* url) {
    const connectors::AwsSetup setup(Environment{{"AWS_CONTAINER_CREDENTIALS_FULL_URI", url}});
    return static_cast<bool>(connectors::container_keys_url(setup));
  };
  EXPECT_TRUE(allowed("http://127.0.0.1/keys"));
  EXPECT_TRUE(allowed("https://example.test/keys"));
  EXPECT_FALSE(allowed("http://example.test/keys"));
}

}  // namespace breakeven::test

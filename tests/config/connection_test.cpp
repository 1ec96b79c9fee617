#include "tests/config/fixture.hpp"

namespace breakeven {
namespace {

using testing::HasSubstr;

class ConnectionTest : public ConfigTest {
 protected:
  ConnectionTest() { std::filesystem::create_directories(folder.path() / ".snowflake"); }

  SnowflakeAccount named(const std::string& more = "") const {
    return *good("[snowflake]\nconnection = 'prod'\n" + more).accounts.snowflake;
  }
};

TEST_F(ConnectionTest, ReadsConnectionsToml) {
  folder.write(".snowflake/config.toml", "[connections.prod]\naccount = 'ignored'");
  folder.write(".snowflake/connections.toml", R"(
[prod]
account = "xy123"
region = "eu-central-1"
user = "me"
role = "scaler"
warehouse = "never_sent"
authenticator = "SNOWFLAKE_JWT"
private_key_path = "~/key.p8"
private_key_file_pwd = "phrase"
)");
  EXPECT_EQ(named(), (SnowflakeAccount{.account = "xy123.eu-central-1",
                                       .user = "me",
                                       .role = "scaler",
                                       .private_key = {folder.file("key.p8")},
                                       .passphrase = {.value = Secret("phrase")}}));
  EXPECT_EQ(named("role = 'other'").role, "other");
}

TEST_F(ConnectionTest, VariablesRankAsInTheOfficialTools) {
  folder.write(".snowflake/connections.toml",
               "[prod]\naccount = 'file'\nuser = 'file'\nprivate_key_file = '/k'\n"
               "private_key_file_pwd = 'file'");
  set("SNOWFLAKE_CONNECTIONS_PROD_ACCOUNT", "specific");
  set("SNOWFLAKE_USER", "generic");
  set("SNOWFLAKE_ROLE", "generic");
  set("PRIVATE_KEY_PASSPHRASE", "variable");
  const SnowflakeAccount account = named();
  EXPECT_EQ(account.account, "specific");
  EXPECT_EQ(account.user, "file");
  EXPECT_EQ(account.role, "generic");
  EXPECT_EQ(account.passphrase.value, Secret("variable"));
}

TEST_F(ConnectionTest, FindsTheDefaultConnectionInConfigToml) {
  folder.write(".snowflake/config.toml", R"(
default_connection_name = "dev"
[connections.dev]
account = "acme-dev"
host = "127.0.0.1"
port = 9000
protocol = "http"
authenticator = "oauth"
token = "abc"
)");
  const auto account = load_snowflake_connection("");
  ASSERT_TRUE(account);
  EXPECT_EQ(account->url, "http://127.0.0.1:9000");
  EXPECT_EQ(account->token.value, Secret("abc"));
  EXPECT_EQ(account->token_type, SnowflakeAccount::TokenType::oauth);
}

TEST_F(ConnectionTest, AMistypedNameNeverFallsBackToAnotherAccount) {
  folder.write(".snowflake/connections.toml", "[production]\naccount = 'a'\ntoken = 't'");
  set("SNOWFLAKE_ACCOUNT", "other");
  set("SNOWFLAKE_TOKEN", "t");
  EXPECT_THAT(
      errors("[snowflake]\nconnection = 'prod'"),
      AllOf(HasSubstr("b.toml:2: snowflake.connection"), HasSubstr("nearest is production")));
}

TEST_F(ConnectionTest, APasswordIsNoUseAndIsNeverShown) {
  folder.write(".snowflake/connections.toml", "[prod]\naccount = 'a'\nuser = 'u'\npassword = 'p'");
  EXPECT_THAT(errors("[snowflake]\nconnection = 'prod'"),
              HasSubstr("private_key_file: is missing"));
  EXPECT_THAT(load_snowflake_connection("prod").error().message, HasSubstr("takes no password"));
  EXPECT_EQ(named("private_key_file = 'key.p8'").private_key.file, folder.file("key.p8"));

  folder.write(".snowflake/connections.toml", "[prod]\npassword = truehunter2");
  EXPECT_THAT(errors("[snowflake]\nconnection = 'prod'"),
              AllOf(HasSubstr("connections.toml:2"), testing::Not(HasSubstr("true"))));
}

}  // namespace
}  // namespace breakeven

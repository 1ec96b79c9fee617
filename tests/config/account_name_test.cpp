#include "config/account_name.hpp"

#include "tests/config/fixture.hpp"

namespace breakeven {

using testing::HasSubstr;

class AccountName : public ConfigTest {
 protected:
  std::string errors_of(const std::string& account,
                        const std::string& more = "private_key_file = 'key.p8'") const {
    return errors("[snowflake]\nuser = 'u'\naccount = '" + account + "'\n" + more);
  }
};

TEST_F(AccountName, EachRightFormPassesInAnyCase) {
  for (const char* account :
       {"acme-prod", "ACME-My_Prod", "acme-prod.privatelink", "xy123.eu-central-1",
        "XY123.US-EAST-2.AWS", "xy123.east-us-2.azure", "xy123.west-europe.azure",
        "xy123.us-central1.gcp", "xy123.us-west-2.privatelink", "xy123.us-east-1-gov.aws",
        "xy123.fhplus.us-gov-west-1.aws", "xy1.cn-northwest-1.aws", "xy1-abc-def.global",
        "old_name.us-east-1", "xy123.us_east_1"}) {
    EXPECT_EQ(errors_of(account), "") << account;
    EXPECT_EQ(config::account_doubt({.account = account}), std::nullopt) << account;
  }
}

TEST_F(AccountName, EachWrongFormNamesTheRightOne) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"https://acme-prod.snowflakecomputing.com/console", "acme-prod"},
      {"acme-prod.snowflakecomputing.com:443", "acme-prod"},
      {"XY123.eu-west-1.SnowflakeComputing.com", "xy123.eu-west-1"},
      {"acme-prod.privatelink.snowflakecomputing.com", "acme-prod.privatelink"},
      {"https://app.snowflake.com/acme/my_prod/#/homepage", "acme-my_prod"},
      {"app.snowflake.com/east-us-2.azure/xy123/worksheets", "xy123.east-us-2.azure"},
      {"https://acme-prod", "acme-prod"},
      {" acme-prod ", "acme-prod"},
      {"acme-prod.", "acme-prod"},
      {"ACME.PROD", "acme-prod"},
      {"acme.prod_east", "acme-prod_east"},
      {"acme.xy12345", "acme-xy12345"},
      {"acme.prod.privatelink", "acme-prod.privatelink"},
      {"acme-my-prod", "acme-my_prod"},
      {"acme-my-prod.privatelink", "acme-my_prod.privatelink"}};
  for (const auto& [account, right] : cases) {
    EXPECT_THAT(errors_of(account), HasSubstr(std::string("write \"") + right + "\"")) << account;
  }
  for (const char* account : {"acme prod", "app.snowflake.com", "xy123.AWS_US_EAST_1",
                              "xy123.us-central1", "xy123.east-us-2", "xy123.aws.us-east-1"}) {
    EXPECT_THAT(errors_of(account), HasSubstr("write ORG-ACCOUNT")) << account;
  }
}

TEST_F(AccountName, OnlyThePartsThatAreUsedMustBeRight) {
  const std::string url = "url = 'https://example.com'\n";
  EXPECT_EQ(errors_of("acme-my-prod", "token_file = 'key.p8'"), "");
  EXPECT_EQ(errors_of("acme.prod", url + "token_file = 'key.p8'"), "");
  EXPECT_EQ(errors_of("xy123.anywhere", url + "private_key_file = 'key.p8'"), "");
  EXPECT_THAT(errors_of("acme.prod", url + "private_key_file = 'key.p8'"), HasSubstr("acme-prod"));
}

TEST_F(AccountName, AFormThatIsSeldomRightLoadsWithADoubt) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"xy123", "us-west-2"},
      {"my_shop", R"("my-shop")"},
      {"acme-prod.us-east-1", R"(write "acme-prod")"},
      {"xy123.us-west-2", R"(write "xy123")"}};
  for (const auto& [account, advice] : cases) {
    EXPECT_EQ(errors_of(account), "");
    EXPECT_THAT(config::account_doubt({.account = account}).value_or(""), HasSubstr(advice));
  }
}

TEST_F(AccountName, AConnectionIsHeldToTheSameRules) {
  folder.write(".snowflake/connections.toml", "[prod]\naccount = 'acme.prod'\ntoken = 't'");
  EXPECT_THAT(errors("[snowflake]\nconnection = 'prod'"), HasSubstr(R"(write "acme-prod")"));
  EXPECT_THAT(load_snowflake_connection("prod").error().message, HasSubstr("acme-prod"));
  EXPECT_EQ(errors("[snowflake]\nconnection = 'prod'\naccount = 'acme-prod'"), "");
}

}  // namespace breakeven

#include "connectors/snowflake/sign_in.hpp"

#include <boost/json/parse.hpp>

#include "connectors/common/values.hpp"
#include "tests/connectors/script.hpp"

namespace breakeven::test {

TEST(SnowflakeAccounts, TheHostKeepsTheRegionAndTheClaimDropsIt) {
  const std::vector<std::array<const char*, 3>> cases{
      {"xy123.eu-central-1", "https://xy123.eu-central-1.snowflakecomputing.com", "XY123"},
      {"Acme-my_prod", "https://acme-my-prod.snowflakecomputing.com", "ACME-MY_PROD"},
      {"acme-prod.privatelink", "https://acme-prod.privatelink.snowflakecomputing.com",
       "ACME-PROD"},
      {"xy1.cn-northwest-1.aws", "https://xy1.cn-northwest-1.aws.snowflakecomputing.cn", "XY1"},
      {"xy1-abc.global", "https://xy1-abc.global.snowflakecomputing.com", "XY1"}};
  for (const auto& [account, url, claim] : cases) {
    EXPECT_EQ(connectors::snowflake_url({.account = account}), url);
    EXPECT_EQ(connectors::account_claim(account), claim);
  }
}

// The openssl program makes the keys and checks the tokens, as Snowflake's instructions have it.
class KeyPairSignIn : public testing::Test {
 protected:
  std::string shell(const std::string& script) {
    const Finished finished = run({"bash", "-euc", "cd \"$0\"; " + script, folder.path()});
    EXPECT_EQ(finished.status, 0) << finished.err;
    return finished.out;
  }

  std::string decoded(std::string_view part) {
    folder.write("part", std::string(part) + std::string((4 - part.size() % 4) % 4, '='));
    return shell("basenc --base64url -d part");
  }

  SnowflakeAccount account_with(const std::string& key, const std::string& passphrase = "") {
    return {.account = "xy123.eu-central-1",
            .user = "scaler",
            .private_key = {folder.file(key)},
            .passphrase = {.value = Secret(passphrase)}};
  }

  std::string problem(const std::string& key, const std::string& passphrase = "") {
    return credentials_problem({.snowflake = account_with(key, passphrase)}).value_or("none");
  }

  TempFolder folder;
};

TEST_F(KeyPairSignIn, PlainAndEncryptedKeysSignTheSameValidToken) {
  const std::string print = shell(R"(openssl genrsa -out plain.p8 2048
    openssl pkcs8 -topk8 -v2 aes-256-cbc -in plain.p8 -out aes.p8 -passout pass:sesame
    openssl pkcs8 -topk8 -v2 des3 -in plain.p8 -out des.p8 -passout pass:sesame
    sed 's/$/\r/' plain.p8 >windows.p8
    openssl rsa -in plain.p8 -pubout -outform DER | openssl dgst -sha256 -binary | base64 | tr -d '\n')");
  const WallTime now(1'782'900'000s);
  const std::string jwt = connectors::make_token(account_with("plain.p8"), now)->bearer.reveal();
  const std::vector<std::string_view> parts = connectors::split(jwt, ".");
  const boost::json::value claims = boost::json::parse(decoded(parts.at(1)));
  EXPECT_EQ(claims.at("sub"), "XY123.SCALER");
  EXPECT_EQ(claims.at("iss").as_string(), "XY123.SCALER.SHA256:" + print);
  EXPECT_EQ(claims.at("iat"), 1'782'900'000);
  folder.write("signature", decoded(parts.at(2)));
  folder.write("message", jwt.substr(0, jwt.rfind('.')));
  EXPECT_EQ(shell("openssl dgst -sha256 -prverify plain.p8 -signature signature message"),
            "Verified OK\n");

  for (const char* key : {"aes.p8", "des.p8", "windows.p8"}) {
    EXPECT_EQ(connectors::make_token(account_with(key, "sesame"), now)->bearer.reveal(), jwt);
  }
  EXPECT_THAT(problem("aes.p8"), HasSubstr("is encrypted; give its passphrase"));
  EXPECT_THAT(problem("aes.p8", "barley"), HasSubstr("check its passphrase"));
}

TEST_F(KeyPairSignIn, AWrongFileSaysWhatIsWrong) {
  shell(
      "openssl genrsa -out short.p8 1024; openssl rsa -in short.p8 -pubout -out key.pub; : >empty");
  EXPECT_THAT(problem("short.p8"), HasSubstr("2048 bits"));
  EXPECT_THAT(problem("key.pub"), HasSubstr("not a private key"));
  EXPECT_THAT(problem("empty"), HasSubstr("is empty"));
  EXPECT_THAT(problem("missing"), HasSubstr("No such file"));
  EXPECT_THAT(problem("."), HasSubstr("Is a directory"));
}

TEST_F(KeyPairSignIn, AKeyIsReadHoweverItWasStored) {
  shell(R"(openssl genrsa -out plain 2048
    openssl pkcs8 -topk8 -in plain -out encrypted -passout pass:sesame
    openssl rsa -traditional -in plain -out old
    openssl rsa -traditional -aes256 -in plain -out old_encrypted -passout pass:sesame)");
  const auto token = [&](const std::string& key) {
    const auto made = connectors::make_token(account_with(key, "sesame"), WallTime(1s));
    return made ? made->bearer.reveal() : made.error().message;
  };
  for (const std::string key : {"plain", "encrypted", "old", "old_encrypted"}) {
    std::vector<std::string> filters{R"(sed -z 's/\n/\\n/g')",
                                     R"(sed -z 's/\n/\\\\n/g')",
                                     R"(sed -z 's/\n/\\r\\n/g; s/.*/"&"/')",
                                     R"(sed -z "s/.*/'&'/")",
                                     R"(tr '\n' ' ')",
                                     "sed 's/^/    /'",
                                     "base64 -w0"};
    // The last kind has headers, which these would lose or run together.
    if (key != "old_encrypted") {
      filters.insert(filters.end(),
                     {R"(tr -d '\n')", R"(tr '\n' n)", "grep -v ^-", R"(grep -v ^- | tr -d '\n')"});
    }
    for (const std::string& filter : filters) {
      shell("<" + key + " " + filter + " >stored");
      EXPECT_EQ(token("stored"), token("plain")) << key << " " << filter;
    }
  }
}

TEST_F(KeyPairSignIn, AKeyThatCannotBeMendedNamesItsCause) {
  shell(R"(openssl genrsa -out key 2048; head -1 key >first_line; sed 5d key >gap
    openssl pkcs8 -topk8 -in key -passout pass:sesame | grep -v ^- >encrypted
    openssl rsa -in key -pubout | grep -v ^- >public; openssl pkey -in key -outform DER >der
    echo /etc/key.p8 >path; echo hunter2 >password)");
  EXPECT_THAT(problem("first_line"), HasSubstr("no END line"));
  EXPECT_THAT(problem("gap"), HasSubstr("is damaged"));
  EXPECT_THAT(problem("encrypted"), HasSubstr("give its passphrase"));
  EXPECT_THAT(problem("public"), HasSubstr("a public one"));
  EXPECT_THAT(problem("der"), HasSubstr("is binary"));
  EXPECT_THAT(problem("path"), HasSubstr("holds a path"));
  EXPECT_THAT(problem("password"), HasSubstr("not a private key"));
}

}  // namespace breakeven::test

#include "connectors/snowflake/sign_in.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "connectors/common/secret_file.hpp"
#include "connectors/json/write.hpp"
#include "connectors/snowflake/private_key.hpp"
#include "core/text.hpp"

namespace breakeven::connectors {
namespace {

using Bytes = std::vector<unsigned char>;

Bytes bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

std::string base64(const Bytes& bytes) {
  Bytes text((bytes.size() + 2) / 3 * 4 + 1);
  const int length = EVP_EncodeBlock(text.data(), bytes.data(), static_cast<int>(bytes.size()));
  return {text.begin(), text.begin() + length};
}

std::string base64url(const Bytes& bytes) {
  std::string text = base64(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::string fingerprint(EVP_PKEY* key) {
  Bytes der(static_cast<std::size_t>(i2d_PUBKEY(key, nullptr)));
  unsigned char* cursor = der.data();
  i2d_PUBKEY(key, &cursor);
  Bytes digest(SHA256_DIGEST_LENGTH);
  SHA256(der.data(), der.size(), digest.data());
  return "SHA256:" + base64(digest);
}

Outcome<Bytes> sign_rs256(EVP_PKEY* key, const Bytes& message) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  Bytes signature(static_cast<std::size_t>(EVP_PKEY_get_size(key)));
  std::size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key) == 1 &&
      EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) == 1) {
    return signature;
  }
  ERR_clear_error();
  return Failure{Fault::unauthorized, "OpenSSL cannot sign with the Snowflake key"};
}

Outcome<SnowflakeToken> make_jwt(const SnowflakeAccount& account, WallTime now) {
  const Outcome<PrivateKey> key = load_private_key(account.private_key, account.passphrase);
  if (!key) return key.error();
  const std::string subject = account_claim(account.account) + "." + to_upper(account.user);
  const std::string print = fingerprint(key->get());
  const std::int64_t issued = now.time_since_epoch() / 1s;
  const boost::json::object claims{
      {"iss", subject + "." + print}, {"sub", subject}, {"iat", issued}, {"exp", issued + 300}};
  const std::string message = base64url(bytes_of(R"({"alg":"RS256","typ":"JWT"})")) + "." +
                              base64url(bytes_of(to_json(claims)));
  const Outcome<Bytes> signature = sign_rs256(key->get(), bytes_of(message));
  if (!signature) return signature.error();
  return SnowflakeToken{
      Secret(message + "." + base64url(*signature)), "KEYPAIR_JWT",
      fmt::format("check this host's clock, that {} is the account and login name, and that "
                  "DESCRIBE USER shows the key {}",
                  subject, print)};
}

}  // namespace

std::string snowflake_url(const SnowflakeAccount& account) {
  if (!account.url.empty()) return account.url;
  std::string host = to_lower(account.account);
  std::ranges::replace(host, '_', '-');
  const bool china = host.find(".cn-") != std::string::npos;
  return fmt::format("https://{}.snowflakecomputing.{}", host, china ? "cn" : "com");
}

std::string account_claim(std::string_view account) {
  const bool global = to_lower(account).find(".global") != std::string::npos;
  return to_upper(account.substr(0, account.find_first_of(global ? "-." : ".")));
}

Outcome<SnowflakeToken> make_token(const SnowflakeAccount& account, WallTime now) {
  if (account.token.empty()) return make_jwt(account, now);
  const Outcome<Secret> token = read_secret(account.token);
  if (!token) return token.error();
  const std::string hint = "the token is wrong or has expired, or a network policy bars this host";
  using Type = SnowflakeAccount::TokenType;
  if (account.token_type == Type::oauth) return SnowflakeToken{*token, "OAUTH", hint};
  if (account.token_type == Type::programmatic) {
    return SnowflakeToken{*token, "PROGRAMMATIC_ACCESS_TOKEN", hint};
  }
  const Secret bearer("WIF." + to_upper(account.identity_provider) + "." + token->reveal());
  return SnowflakeToken{bearer, "WORKLOAD_IDENTITY_FEDERATION", hint};
}

}  // namespace breakeven::connectors

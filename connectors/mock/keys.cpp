#include "connectors/mock/keys.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>
#include <openssl/sha.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <ctime>
#include <memory>

#include "connectors/mock/site.hpp"
#include "core/text.hpp"

namespace breakeven::mock {
namespace {

using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using Buffer = std::unique_ptr<BIO, decltype(&BIO_free)>;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}
unsigned char* room_in(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

Buffer reading(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

std::string written_by(const std::function<void(BIO*)>& write) {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  write(buffer.get());
  char* data = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(buffer.get(), &data));
  return {data, size};
}

std::string sha256(std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_of(text), text.size(), room_in(digest));
  return digest;
}

std::string hmac(std::string_view key, std::string_view text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), bytes_of(text), text.size(),
       room_in(digest), nullptr);
  return digest;
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) hex.append({digits[byte / 16], digits[byte % 16]});
  return hex;
}

std::string from_base64url(std::string text) {
  if (text.find_first_of("+/=") != std::string::npos) return "";
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  const std::size_t size = text.size() * 3 / 4;
  text.append((4 - text.size() % 4) % 4, '=');
  std::string bytes(text.size(), '\0');
  if (EVP_DecodeBlock(room_in(bytes), bytes_of(text), static_cast<int>(text.size())) < 0) return "";
  return bytes.substr(0, size);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts{""};
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

json::object jwt_part(const std::string& encoded) {
  json::error_code error;
  const json::value part = json::parse(from_base64url(encoded), error);
  return part.is_object() ? part.get_object() : json::object{};
}

bool is_signed_by(EVP_PKEY* key, std::string_view text, std::string_view signature) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> check(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  return EVP_DigestVerifyInit(check.get(), nullptr, EVP_sha256(), nullptr, key) == 1 &&
         EVP_DigestVerify(check.get(), bytes_of(signature), signature.size(), bytes_of(text),
                          text.size()) == 1;
}

std::optional<WallTime> claimed_time(const json::object& claims, std::string_view name) {
  const json::value* seconds = claims.if_contains(name);
  if (seconds == nullptr || !seconds->is_int64() || seconds->get_int64() >> 40 != 0) return {};
  return WallTime{std::chrono::seconds{seconds->get_int64()}};
}

// The value of "NAME=" in an Authorization header.
std::string_view authorization_field(std::string_view header, const std::string& name) {
  const std::size_t start = header.find(name + "=");
  if (start == std::string_view::npos) return "";
  header.remove_prefix(start + name.size() + 1);
  return header.substr(0, header.find(','));
}

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text(bytes.size() * 4 / 3 + 5, '\0');
  text.resize(EVP_EncodeBlock(room_in(text), bytes_of(bytes), static_cast<int>(bytes.size())));
  return text;
}

std::string new_private_key() {
  const Key key(EVP_RSA_gen(2048), EVP_PKEY_free);
  return written_by([&](BIO* out) {
    PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::optional<std::string> public_key_of(const std::string& private_key,
                                         const std::string& passphrase) {
  std::string phrase = passphrase;
  const Key key(
      PEM_read_bio_PrivateKey(reading(private_key).get(), nullptr, nullptr, phrase.data()),
      EVP_PKEY_free);
  if (!key) return std::nullopt;
  return written_by([&](BIO* out) { PEM_write_bio_PUBKEY(out, key.get()); });
}

std::optional<std::string> jwt_problem(std::string_view jwt, const Credentials& credentials,
                                       WallTime now) {
  const std::vector<std::string> parts = split(jwt, '.');
  if (parts.size() != 3 || text_in(jwt_part(parts[0]), "alg") != "RS256") return "algorithm";
  const Key key(
      PEM_read_bio_PUBKEY(reading(credentials.public_key).get(), nullptr, nullptr, nullptr),
      EVP_PKEY_free);
  if (!key) return "the user has no key";

  const json::object claims = jwt_part(parts[1]);
  const std::string subject = to_upper(split(credentials.account, '.')[0] + "." + credentials.user);
  if (text_in(claims, "sub") != subject) return "account or user";
  const std::string der = written_by([&](BIO* out) { i2d_PUBKEY_bio(out, key.get()); });
  if (text_in(claims, "iss") != subject + ".SHA256:" + to_base64(sha256(der))) return "fingerprint";

  const auto issued = claimed_time(claims, "iat");
  const auto expires = claimed_time(claims, "exp");
  if (!issued || !expires) return "missing times";
  if (std::chrono::abs(now - *issued) > 1min) return "issue time";
  if (*expires < now) return "expired";
  if (!is_signed_by(key.get(), parts[0] + "." + parts[1], from_base64url(parts[2]))) {
    return "signature";
  }
  return std::nullopt;
}

std::optional<AwsRefusal> sigv4_problem(const http::ServerRequest& request,
                                        std::string_view service, const Credentials& credentials,
                                        WallTime now) {
  const std::string_view header = request.header("authorization");
  // The key's id, then the date, region, service and "aws4_request".
  const std::vector<std::string> credential = split(authorization_field(header, "Credential"), '/');
  if (!header.starts_with("AWS4-HMAC-SHA256 ") || credential.size() != 5) {
    return AwsRefusal{"MissingAuthenticationTokenException", "Missing Authentication Token"};
  }
  const auto& own = credentials.own_aws_key;
  const bool is_own = own && own->first == credential[0];
  if (!is_own && credential[0] != credentials.aws_key_id) {
    return AwsRefusal{"UnrecognizedClientException",
                      "The security token included in the request is invalid."};
  }
  const auto invalid = [](std::string why) {
    return AwsRefusal{"InvalidSignatureException", std::move(why)};
  };
  if (credential[3] != service) return invalid("Credential should be scoped to correct service.");
  const std::string stamp(request.header("x-amz-date"));
  std::tm signed_at{};
  if (strptime(stamp.c_str(), "%Y%m%dT%H%M%SZ", &signed_at) == nullptr ||
      std::chrono::abs(now - WallTime{std::chrono::seconds{timegm(&signed_at)}}) > 5min) {
    return invalid("Signature expired: " + stamp);
  }

  const std::string names(authorization_field(header, "SignedHeaders"));
  std::string canonical = request.method + "\n" + request.target + "\n\n";
  for (const std::string& name : split(names, ';')) {
    canonical.append(name).append(":").append(trim(request.header(name))).append("\n");
  }
  canonical += "\n" + names + "\n" + to_hex(sha256(request.body));

  std::string key = "AWS4" + (is_own ? own->second : credentials.aws_secret);
  std::string scope;
  for (std::size_t part = 1; part < credential.size(); ++part) {
    key = hmac(key, credential[part]);
    scope.append(part == 1 ? "" : "/").append(credential[part]);
  }
  const std::string text =
      "AWS4-HMAC-SHA256\n" + stamp + "\n" + scope + "\n" + to_hex(sha256(canonical));
  if (to_hex(hmac(key, text)) == authorization_field(header, "Signature")) return std::nullopt;
  return invalid("The request signature we calculated does not match the signature you provided.");
}

}  // namespace breakeven::mock

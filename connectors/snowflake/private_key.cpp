#include "connectors/snowflake/private_key.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <vector>

#include "connectors/common/secret_file.hpp"
#include "connectors/common/values.hpp"

namespace breakeven::connectors {
namespace {

constexpr std::string_view pem_begin = "-----BEGIN ";
constexpr std::string_view pem_dashes = "-----";
constexpr std::size_t pem_width = 64;

// Base64 holds no quote or backslash, so none of them is a part of the key.
std::string without_escapes(std::string_view text) {
  std::string plain;
  char previous = 0;
  for (const char c : text) {
    if (previous == '\\' && (c == 'n' || c == 'r')) {
      plain += '\n';
    } else if (c != '\\' && c != '"' && c != '\'') {
      plain += c;
    }
    previous = c;
  }
  return plain;
}

// `body` is what stood between BEGIN and END, with any white space in it.
std::string pem_block(std::string_view label, std::string_view body) {
  std::vector<std::string_view> words = split(body, " \t\r\n");
  std::string pem = fmt::format("-----BEGIN {}-----\n", label);
  // OpenSSL's older form of an encrypted key starts with two headers.
  if (words.size() > 4 && words[0] == "Proc-Type:") {
    pem += fmt::format("{} {}\n{} {}\n\n", words[0], words[1], words[2], words[3]);
    words.erase(words.begin(), words.begin() + 4);
  }
  std::string digits;
  for (const std::string_view word : words) digits += word;
  // A shell or systemd turns an unquoted \n into n. A key itself starts with M.
  const std::size_t gap = digits.starts_with('n') && digits.ends_with('n') ? 1 : 0;
  digits.resize(digits.size() - gap);
  for (std::size_t at = gap; at < digits.size(); at += pem_width + gap) {
    pem += digits.substr(at, pem_width) + "\n";
  }
  return pem + fmt::format("-----END {}-----\n", label);
}

// Empty if it is not base64.
std::vector<unsigned char> from_base64(std::string_view text) {
  std::vector<unsigned char> digits(text.begin(), text.end());
  std::erase_if(digits, [](unsigned char c) { return std::isspace(c) != 0; });
  std::vector<unsigned char> bytes(digits.size());
  const int size = EVP_DecodeBlock(bytes.data(), digits.data(), static_cast<int>(digits.size()));
  bytes.resize(static_cast<std::size_t>(std::max(size, 0)));
  return bytes;
}

std::string_view pem_label_of(const std::vector<unsigned char>& der) {
  const auto parses = [&](auto parse, auto release) {
    const unsigned char* cursor = der.data();
    auto* parsed = parse(nullptr, &cursor, std::ssize(der));
    const bool valid = parsed != nullptr;
    release(parsed);
    return valid;
  };
  if (parses(d2i_X509_SIG, X509_SIG_free)) return "ENCRYPTED PRIVATE KEY";
  if (parses(d2i_PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free)) return "PRIVATE KEY";
  return parses(d2i_PUBKEY, EVP_PKEY_free) ? "PUBLIC KEY" : "RSA PRIVATE KEY";
}

// Empty if it looks like no key at all.
std::string repaired_pem(std::string_view stored) {
  const std::string text = without_escapes(stored);
  if (const std::size_t begin = text.find(pem_begin); begin != text.npos) {
    const std::string_view rest = std::string_view(text).substr(begin + pem_begin.size());
    const std::string_view label = rest.substr(0, rest.find(pem_dashes));
    const auto body = rest.substr(std::min(label.size() + pem_dashes.size(), rest.size()));
    return pem_block(label, body.substr(0, body.find(pem_dashes)));
  }
  const std::vector<unsigned char> bytes = from_base64(text);
  const std::string decoded(bytes.begin(), bytes.end());
  if (decoded.find(pem_begin) != decoded.npos) return repaired_pem(decoded);
  return text.find("MII") != text.npos ? pem_block(pem_label_of(bytes), text) : "";
}

// `password` is never null, or OpenSSL would ask at the terminal.
PrivateKey key_in_pem(const std::string& pem, std::string password) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  return {PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, password.data()), EVP_PKEY_free};
}

std::string_view why_unreadable(std::string_view stored, std::string_view pem, bool has_password) {
  const auto says = [&](std::string_view word) { return pem.find(word) != pem.npos; };
  if (stored.find('\0') != stored.npos) {
    return "is binary or UTF-16; save it as text, or for DER run `openssl pkey -inform DER`";
  }
  if (says("PUBLIC KEY") || says("CERTIFICATE") || stored.starts_with("ssh-")) {
    return "is not a private key, but a public one; use the .p8 file";
  }
  if (says("OPENSSH")) return "is in OpenSSH's form; convert a copy with `ssh-keygen -p -m PKCS8`";
  if (stored.find(pem_begin) != stored.npos && stored.find("-----END ") == stored.npos) {
    return "is cut short, with no END line; a variable needs quotes around a value of many lines";
  }
  if (says("ENCRYPTED")) {
    return has_password ? "cannot be decrypted; check its passphrase"
                        : "is encrypted; give its passphrase";
  }
  if (!pem.empty()) return "is damaged or cut short; copy it again from the .p8 file";
  if (stored.starts_with('/') || stored.ends_with(".p8") || stored.ends_with(".pem")) {
    return "holds a path, and not the key; give the path as private_key_file";
  }
  return "is not a private key in PEM or base64 form; use the .p8 file";
}

}  // namespace

Outcome<PrivateKey> load_private_key(const SecretSource& key, const SecretSource& passphrase) {
  const Outcome<Secret> stored = read_secret(key);
  if (!stored) return stored.error();
  const Outcome<Secret> password = read_secret(passphrase);
  if (!password) return password.error();

  std::string pem = stored->reveal();
  PrivateKey loaded = key_in_pem(pem, password->reveal());
  if (!loaded) {
    pem = repaired_pem(pem);
    loaded = key_in_pem(pem, password->reveal());
  }
  ERR_clear_error();  // curl would take what is left for an error of its own.
  if (loaded && EVP_PKEY_is_a(loaded.get(), "RSA") == 1 &&
      EVP_PKEY_get_bits(loaded.get()) >= 2048) {
    return loaded;
  }
  const std::string_view why = loaded
                                   ? "is not an RSA key of 2048 bits or more, which Snowflake needs"
                                   : why_unreadable(stored->reveal(), pem, !password->empty());
  return Failure{Fault::unauthorized,
                 fmt::format("{} {}", key.file.empty() ? "the Snowflake key" : key.file, why)};
}

}  // namespace breakeven::connectors

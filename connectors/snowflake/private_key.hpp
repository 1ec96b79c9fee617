#pragma once

#include <openssl/evp.h>

#include <memory>

#include "core/accounts.hpp"
#include "core/outcome.hpp"

namespace breakeven::connectors {

using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

// An RSA key that Snowflake accepts, from PEM or from what variables and secret stores make of it:
// one line, escaped line breaks, quotes around it, or base64 alone.
Outcome<PrivateKey> load_private_key(const SecretSource& key, const SecretSource& passphrase);

}  // namespace breakeven::connectors

#include "daemon/random_text.hpp"

#include <openssl/rand.h>

#include <boost/algorithm/hex.hpp>
#include <stdexcept>
#include <vector>

namespace breakeven {

std::string random_hex(std::size_t bytes) {
  std::vector<unsigned char> random(bytes);
  if (RAND_bytes(random.data(), static_cast<int>(bytes)) != 1) {
    throw std::runtime_error("OpenSSL has no source of random numbers.");
  }
  std::string digits;
  boost::algorithm::hex_lower(random, std::back_inserter(digits));
  return digits;
}

}  // namespace breakeven

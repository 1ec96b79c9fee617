#include "core/loopback.hpp"

#include <arpa/inet.h>

#include "core/text.hpp"

namespace breakeven {

bool is_loopback(const std::string& host) {
  in_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == 127;
  return host == "::1" || to_lower(host) == "localhost";
}

}  // namespace breakeven

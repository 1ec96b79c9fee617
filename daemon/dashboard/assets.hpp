#pragma once

#include <optional>
#include <string_view>

namespace breakeven::dashboard {

// Send it with every asset. It lets the page reach nothing but the daemon.
inline constexpr std::string_view content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct Asset {
  std::string_view content_type;
  std::string_view body;
};

// The page at "/", and its files under "/assets/". They hold no data, so they need no token.
std::optional<Asset> find_asset(std::string_view path);

}  // namespace breakeven::dashboard

#pragma once

#include <string>
#include <string_view>

#include "core/loopback.hpp"

namespace breakeven::http {

// For one segment of a path, or one value of a query or a form.
std::string percent_encode(std::string_view text);

// With no port and no brackets; empty if `url` is not one.
std::string host_of(const std::string& url);
using breakeven::is_loopback;

// "host:port", with brackets round an IPv6 address.
std::string authority(std::string_view host, std::string_view port);

// `path` starts with a slash, and `base` may end with one.
std::string join_url(std::string_view base, std::string_view path);

}  // namespace breakeven::http

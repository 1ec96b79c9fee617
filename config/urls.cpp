#include "config/urls.hpp"

#include <arpa/inet.h>

#include <boost/url/parse.hpp>

#include "controllers/text.hpp"

namespace breakeven::config {

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool is_loopback(const std::string& host) {
  return to_lower(host) == "localhost" || host == "::1" ||
         (host.starts_with("127.") && is_ip_address(host));
}

std::optional<std::string> url_problem(std::string_view url, PlainHttp plain) {
  using boost::urls::scheme;
  const auto parsed = boost::urls::parse_uri(url);
  const bool is_http = parsed && parsed->scheme_id() == scheme::http;
  const bool is_https = parsed && parsed->scheme_id() == scheme::https;
  if (!(is_http || is_https) || parsed->encoded_host().empty()) {
    return "is not a URL; write it in full, as in https://host:port/path";
  }
  if (parsed->has_userinfo()) return "holds a user or a password; remove all before the @";
  if (is_http && plain == PlainHttp::on_loopback && !is_loopback(parsed->host_address())) {
    return "would send a secret over plain HTTP, which is allowed only on loopback; use https://";
  }
  return std::nullopt;
}

std::optional<std::string> read_url(Table& table, std::string_view key, PlainHttp plain) {
  const auto text = table.text(key);
  if (!text) return std::nullopt;
  std::string url(trim(*text));
  if (const auto problem = url_problem(url, plain)) {
    table.problem(key, *problem);
    return std::nullopt;
  }
  while (url.ends_with('/')) url.pop_back();
  return url;
}

}  // namespace breakeven::config

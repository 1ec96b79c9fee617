#include "config/urls.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <memory>

#include "core/loopback.hpp"
#include "core/text.hpp"

namespace breakeven::config {

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

std::optional<std::string> url_problem(std::string_view url, PlainHttp plain) {
  // Only the parser that will send the request can say which host it reaches.
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, 0);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return std::string(text == nullptr ? "" : text);
  };
  const bool is_url = curl_url_set(parsed.get(), CURLUPART_URL, std::string(url).c_str(), 0) == 0;
  const std::string scheme = to_lower(part(CURLUPART_SCHEME));
  const std::string host = part(CURLUPART_HOST);
  if (!is_url || (scheme != "http" && scheme != "https") || host.empty()) {
    return "is not a URL; write it in full, as in https://host:port/path";
  }
  if (!part(CURLUPART_USER).empty() || !part(CURLUPART_PASSWORD).empty()) {
    return "holds a user or a password; remove all before the @";
  }
  const bool is_local = is_loopback(host) || host == "[::1]";
  if (scheme == "http" && plain == PlainHttp::on_loopback && !is_local) {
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

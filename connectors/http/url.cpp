#include "connectors/http/url.hpp"

#include <curl/curl.h>

#include <memory>

namespace breakeven::http {
namespace {

std::string adopt_curl_text(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
  return text != nullptr ? text : "";
}

}  // namespace

std::string percent_encode(std::string_view text) {
  if (text.empty()) return {};
  return adopt_curl_text(curl_easy_escape(nullptr, &text.front(), static_cast<int>(text.size())));
}

std::string host_of(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> parts(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(parts.get(), CURLUPART_URL, url.c_str(), 0) == CURLUE_OK) {
    curl_url_get(parts.get(), CURLUPART_HOST, &text, 0);
  }
  const std::string host = adopt_curl_text(text);
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

std::string authority(std::string_view host, std::string_view port) {
  const std::string name(host);
  return (host.find(':') == host.npos ? name : "[" + name + "]") + ":" + std::string(port);
}

std::string join_url(std::string_view base, std::string_view path) {
  return std::string(base.substr(0, base.find_last_not_of('/') + 1)).append(path);
}

}  // namespace breakeven::http

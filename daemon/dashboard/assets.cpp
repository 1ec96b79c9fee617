#include "daemon/dashboard/assets.hpp"

#include <algorithm>

#include "embedded/dashboard_files.hpp"

namespace breakeven::dashboard {
namespace {

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/javascript; charset=utf-8";
}

}  // namespace

std::optional<Asset> find_asset(std::string_view path) {
  constexpr std::string_view folder = "/assets/";
  if (path != "/" && !path.starts_with(folder)) return std::nullopt;
  const std::string_view wanted = path == "/" ? "index.html" : path.substr(folder.size());
  for (const auto& [name, body] : embedded::dashboard_files()) {
    if (name == wanted) return Asset{content_type_of(name), body};
  }
  return std::nullopt;
}

}  // namespace breakeven::dashboard

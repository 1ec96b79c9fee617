#include "core/job_name.hpp"

#include <algorithm>
#include <array>

#include "core/request.hpp"
#include "core/text.hpp"

namespace breakeven {
namespace {

// A JSON tag often holds a run id too, so only a member that names the job is used.
std::string_view name_in_tag(std::string_view tag) {
  if (!tag.starts_with('{')) return tag;
  constexpr std::array<std::string_view, 8> keys{R"("node_id")",  R"("job")",    R"("job_name")",
                                                 R"("pipeline")", R"("model")",  R"("dag_id")",
                                                 R"("asset")",    R"("task_id")"};
  for (const std::string_view key : keys) {
    if (const std::string_view name = quoted_member(tag, key); !name.empty()) return name;
  }
  return {};
}

std::string shortened_name(std::string_view name) {
  std::size_t length = std::min(name.size(), longest_name);
  const auto inside_character = [&] { return (name[length] & 0xC0) == 0x80; };
  while (length > 0 && length < name.size() && inside_character()) --length;
  return std::string(name.substr(0, length));
}

}  // namespace

std::string_view quoted_member(std::string_view text, std::string_view quoted_key) {
  std::size_t last = std::string_view::npos;
  for (auto at = text.find(quoted_key); at != text.npos; at = text.find(quoted_key, at + 1)) {
    last = at;
  }
  if (last == text.npos) return {};
  std::string_view rest = trim(text.substr(last + quoted_key.size()));
  if (!rest.starts_with(':')) return {};
  rest = trim(rest.substr(1));
  const std::size_t end = rest.find('"', 1);
  return rest.starts_with('"') && end != rest.npos ? rest.substr(1, end - 1) : std::string_view{};
}

std::string_view dbt_node(std::string_view query_text) {
  const std::string_view node = quoted_member(query_text, R"("node_id")");
  // A node is "type.package.name". Anything else is some statement's own data.
  return std::ranges::count(node, '.') >= 2 ? node : std::string_view{};
}

std::string job_name(std::string_view query_text, std::string_view query_tag,
                     std::string_view query_hash) {
  std::string_view name = dbt_node(query_text);
  if (name.empty()) name = name_in_tag(trim(query_tag));
  if (!name.empty() || query_hash.empty()) return shortened_name(name);
  return shortened_name("hash:" + std::string(query_hash));
}

}  // namespace breakeven

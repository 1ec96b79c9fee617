#include "core/size.hpp"

#include <array>
#include <string>

#include "core/text.hpp"

namespace breakeven {
namespace {

struct SizeFacts {
  std::string_view name;
  int cluster_cap;
  std::array<std::string_view, 5> spellings;  // Upper case, with no separator.
};

constexpr std::array<SizeFacts, size_count> size_facts{{
    {"X-Small", 300, {"XSMALL", "XS"}},
    {"Small", 300, {"SMALL", "S"}},
    {"Medium", 300, {"MEDIUM", "M"}},
    {"Large", 160, {"LARGE", "L"}},
    {"X-Large", 80, {"XLARGE", "XL"}},
    {"2X-Large", 40, {"2XLARGE", "2XL", "X2LARGE", "XXLARGE", "XXL"}},
    {"3X-Large", 20, {"3XLARGE", "3XL", "X3LARGE", "XXXLARGE", "XXXL"}},
    {"4X-Large", 10, {"4XLARGE", "4XL", "X4LARGE"}},
    {"5X-Large", 10, {"5XLARGE", "5XL", "X5LARGE"}},
    {"6X-Large", 10, {"6XLARGE", "6XL", "X6LARGE"}},
}};

}  // namespace

std::optional<Size> parse_size(std::string_view text) {
  std::string spelling = to_upper(trim(text));
  std::erase_if(spelling, [](char c) { return c == '-' || c == '_' || c == ' '; });
  for (int index = 0; index < size_count && !spelling.empty(); ++index) {
    const auto& known = size_facts[index].spellings;
    if (std::ranges::find(known, spelling) != known.end()) return size_at(index);
  }
  return std::nullopt;
}

std::string_view name_of(Size size) { return size_facts[index_of(size)].name; }
int cluster_cap(Size size) { return size_facts[index_of(size)].cluster_cap; }

std::optional<ScalingPolicy> parse_scaling_policy(std::string_view text) {
  for (const ScalingPolicy policy : {ScalingPolicy::standard, ScalingPolicy::economy}) {
    if (to_upper(trim(text)) == name_of(policy)) return policy;
  }
  return std::nullopt;
}

std::string_view name_of(ScalingPolicy policy) {
  return policy == ScalingPolicy::standard ? "STANDARD" : "ECONOMY";
}

}  // namespace breakeven

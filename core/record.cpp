#include "core/record.hpp"

#include <array>

#include "core/fields.hpp"

namespace breakeven {
namespace {

// In the order of FactValue. A fact's field is named "runtime:ms".
constexpr std::array<std::string_view, std::variant_size_v<FactValue>> fact_units{
    "count", "micros", "ms", "epoch_ms", "microcredits", "microdollars", "size", "text"};

template <std::size_t Index = 0>
std::optional<FactValue> fact_value(std::string_view unit, const Fields& fields,
                                    std::string_view key) {
  if constexpr (Index == fact_units.size()) {
    return std::nullopt;
  } else {
    if (unit != fact_units[Index]) return fact_value<Index + 1>(unit, fields, key);
    std::variant_alternative_t<Index, FactValue> value{};
    stored::Reader{fields}(key, value);
    return value;
  }
}

}  // namespace

Fields fields_of(const std::vector<Fact>& facts) {
  Fields fields;
  stored::Writer write(fields);
  for (const Fact& fact : facts) {
    const std::string key = fact.name + ':' + std::string(fact_units[fact.value.index()]);
    std::visit([&](const auto& value) { write(key, value); }, fact.value);
  }
  return fields;
}

std::vector<Fact> facts_of(const Fields& fields) {
  std::vector<Fact> facts;
  for (const auto& [key, field] : fields) {
    const std::size_t colon = key.rfind(':');
    if (auto value = fact_value(std::string_view(key).substr(colon + 1), fields, key)) {
      facts.push_back({key.substr(0, colon), std::move(*value)});
    }
  }
  return facts;
}

}  // namespace breakeven

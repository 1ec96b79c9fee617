#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/decision.hpp"

namespace breakeven {

using FieldValue = std::variant<std::int64_t, std::string, std::vector<std::int64_t>>;
using Fields = std::map<std::string, FieldValue, std::less<>>;

inline constexpr int record_version = 1;

// One piece of the engine's state. The store keeps the latest for each kind, target and key.
struct Record {
  std::string kind;
  std::string target;
  std::string key;
  int version = record_version;
  std::optional<Fields> fields;  // None erases it.
  bool operator==(const Record&) const = default;
};

// A decision's facts as the journal keeps them, and back.
Fields fields_of(const std::vector<Fact>& facts);
std::vector<Fact> facts_of(const Fields& fields);

}  // namespace breakeven

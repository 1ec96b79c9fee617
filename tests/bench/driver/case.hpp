#pragma once

#include <boost/json.hpp>
#include <memory>

#include "controllers/engine/engine.hpp"

namespace breakeven::driver {

namespace json = boost::json;

inline constexpr const char* target_name = "TARGET";

inline WallTime wall_time_of(const json::value& seconds) {
  return WallTime(from_seconds(seconds.to_number<double>()));
}
inline int integer_of(const json::value& number) { return number.to_number<int>(); }

// Translates between the engine and a referee's line protocol, for one kind of target.
class Case {
 public:
  virtual ~Case() = default;

  [[nodiscard]] virtual Settings settings() const = 0;
  // The referee's command, or the answer itself for something that the referee does not model.
  virtual std::variant<json::object, Answer> send(WallTime now, const Action& action) = 0;
  // For an `observation` or a `history` event.
  virtual Answer read(const json::object& event) = 0;
};

std::unique_ptr<Case> warehouse_case(const json::object& target);
std::unique_ptr<Case> runner_case(const json::object& target);

}  // namespace breakeven::driver

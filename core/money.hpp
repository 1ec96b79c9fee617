#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

#include "core/time.hpp"

namespace breakeven {

// A number that can be added only to others of its unit.
template <class Unit>
class Amount {
 public:
  constexpr Amount() = default;
  constexpr explicit Amount(double value) : value_(value) {}

  // Records hold amounts as whole millionths.
  static constexpr Amount from_micros(std::int64_t micros) {
    return Amount(static_cast<double>(micros) / 1e6);
  }
  [[nodiscard]] std::int64_t micros() const { return std::llround(value_ * 1e6); }
  [[nodiscard]] constexpr double value() const { return value_; }

  constexpr Amount& operator+=(Amount other) { return *this = *this + other; }
  constexpr Amount& operator-=(Amount other) { return *this = *this - other; }
  friend constexpr Amount operator+(Amount a, Amount b) { return Amount(a.value_ + b.value_); }
  friend constexpr Amount operator-(Amount a, Amount b) { return Amount(a.value_ - b.value_); }
  friend constexpr Amount operator*(Amount a, double factor) { return Amount(a.value_ * factor); }
  friend constexpr Amount operator/(Amount a, double parts) { return Amount(a.value_ / parts); }
  friend constexpr double operator/(Amount a, Amount b) { return a.value_ / b.value_; }
  friend constexpr auto operator<=>(Amount, Amount) = default;

 private:
  double value_ = 0;
};

template <class Unit>
struct PerHour;

using Credits = Amount<struct CreditUnit>;
using Dollars = Amount<struct DollarUnit>;
using CreditsPerHour = Amount<PerHour<CreditUnit>>;
using DollarsPerHour = Amount<PerHour<DollarUnit>>;
// A fraction or an average, where a count will not do.
using Real = Amount<struct NoUnit>;

template <class Unit>
constexpr Amount<Unit> operator*(Amount<PerHour<Unit>> rate, Duration span) {
  return Amount<Unit>(rate.value() * to_seconds(span) / 3600);
}

}  // namespace breakeven

#pragma once

#include <compare>

namespace wattmark {

/// A number with a unit. Unlike units do not add, and only the products below exist.
template <class Unit>
struct Quantity {
  double value = 0;

  constexpr Quantity() = default;
  constexpr explicit Quantity(double amount) : value(amount) {}

  constexpr auto operator<=>(const Quantity&) const = default;
  constexpr Quantity operator+(Quantity other) const { return Quantity(value + other.value); }
  constexpr Quantity operator-(Quantity other) const { return Quantity(value - other.value); }
  constexpr Quantity operator*(double factor) const { return Quantity(value * factor); }
  constexpr Quantity operator/(double divisor) const { return Quantity(value / divisor); }
  constexpr double operator/(Quantity other) const { return value / other.value; }
  constexpr Quantity& operator+=(Quantity other) { return *this = *this + other; }
};

using Seconds = Quantity<struct SecondsUnit>;
using Joules = Quantity<struct JoulesUnit>;
using Watts = Quantity<struct WattsUnit>;
using Hertz = Quantity<struct HertzUnit>;
using Bytes = Quantity<struct BytesUnit>;
using Celsius = Quantity<struct CelsiusUnit>;
using Grams = Quantity<struct GramsUnit>;
using GramsPerKwh = Quantity<struct GramsPerKwhUnit>;

inline constexpr Joules kKilowattHour{3.6e6};
inline constexpr double kMebibyte = 1024.0 * 1024.0;

constexpr Joules operator*(Watts power, Seconds time) {
  return Joules(power.value * time.value);
}
constexpr Watts operator/(Joules energy, Seconds time) {
  return Watts(energy.value / time.value);
}
constexpr Grams operator*(Joules energy, GramsPerKwh intensity) {
  return Grams(energy / kKilowattHour * intensity.value);
}

}  // namespace wattmark

#include "benchmarks/number_formats.hpp"

#include <cmath>
#include <cstring>

#include "benchmarks/seeded.hpp"

namespace wattmark::gpu {
namespace {

constexpr Format kDouble{"double", 8};
constexpr Format kFloat{"float", 4};
constexpr Format kHalf{"unsigned short", 2, 10, 15};
constexpr Format kBfloat{"unsigned short", 2, 7, 127};
constexpr Format kE4m3{"unsigned char", 1, 3, 7};
constexpr Format kInt8{"signed char", 1, 0, 0, true};
constexpr Format kInt32{"int", 4, 0, 0, true};
constexpr float kLargestInt8 = 127;

template <class T>
double load(const unsigned char* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace

Named<std::string> Format::definitions() const {
  Named<std::string> all{{"STORED", std::string(type)}};
  if (mantissa > 0)
    all.insert(all.end(), {{"MANTISSA", std::to_string(mantissa)}, {"BIAS", std::to_string(bias)}});
  if (is_integer || size == 8) all.emplace_back(is_integer ? "IS_INTEGER" : "IS_DOUBLE", "1");
  return all;
}

double Format::input(uint32_t seed, uint32_t index) const {
  if (size == 8) return seeded_double(seed, index);
  const float value = seeded_float(seed, index);
  if (is_integer) return std::rint(value * kLargestInt8);
  if (mantissa == 0 || value == 0) return value;
  const double step = std::ldexp(1, std::max(std::ilogb(value), 1 - bias) - mantissa);
  return std::rint(value / step) * step;
}

double Format::value_at(const unsigned char* bytes) const {
  if (mantissa == 0 && is_integer) return load<int32_t>(bytes);
  if (mantissa == 0) return size == 8 ? load<double>(bytes) : load<float>(bytes);
  const auto bits = static_cast<int>(load<uint16_t>(bytes));
  const int exponent = (bits & 0x7FFF) >> mantissa;
  const int fraction = bits & ((1 << mantissa) - 1);
  if (exponent == 2 * bias + 1) return NAN;
  return std::ldexp(exponent > 0 ? fraction + (1 << mantissa) : fraction,
                    std::max(exponent, 1) - bias - mantissa) *
         (bits > 0x7FFF ? -1 : 1);
}

double Formats::noise(Precision precision, unsigned order) const {
  if (output.is_integer) return 0;
  const double sums = std::sqrt(order + 16.0) * (output.size == 8 ? 0x1p-53 : 0x1p-24);
  // TF32 rounds the inputs. FP8's tensor cores cut each partial sum to 14 bits, which with fast
  // accumulation adds up to about 2^-9 at an order of 8192, and 2^-7.5 at 32768.
  int bits = output.mantissa + 1;
  if (precision == Precision::tf32) bits = 10;
  if (precision == Precision::fp8) bits = 7;
  return sums + (bits > 1 ? std::ldexp(1, -bits) : 0);
}

Formats formats_of(Precision precision) {
  constexpr auto kAll = std::to_array<Formats>({{kDouble, kDouble},
                                                {kFloat, kFloat},
                                                {kFloat, kFloat},
                                                {kHalf, kHalf},
                                                {kBfloat, kBfloat},
                                                {kE4m3, kBfloat},
                                                {kInt8, kInt32, kLargestInt8}});
  return kAll.at(static_cast<size_t>(precision));
}

}  // namespace wattmark::gpu

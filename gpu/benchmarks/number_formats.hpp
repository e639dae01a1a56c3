// How each precision stores its inputs and its result, and how wrong a right answer may be.
#pragma once

#include <string_view>

#include "device/device.hpp"

namespace wattmark::gpu {

struct Format {
  std::string_view type;  ///< In a kernel.
  unsigned size = 4;
  int mantissa = 0;  ///< With `bias`, only of the floats that C has no type for.
  int bias = 0;
  bool is_integer = false;

  /// For kernels/matrix.cl.
  Named<std::string> definitions() const;
  /// The seeded input of that index, rounded as the device rounds it.
  double input(uint32_t seed, uint32_t index) const;
  double value_at(const unsigned char* bytes) const;
};

struct Formats {
  Format input;
  Format output;
  double scale = 1;  ///< Of a stored input, over the number that it stands for.

  /// A bound on the usual error of the sums and the result's rounding, over an element's usual
  /// size.
  double noise(Precision precision, unsigned order) const;
};

Formats formats_of(Precision precision);

}  // namespace wattmark::gpu

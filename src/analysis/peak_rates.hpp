// The most arithmetic that a card could do: cores x clock x operations per cycle.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/hardware.hpp"

namespace wattmark {

struct PeakRate {
  std::string_view precision;  ///< "fp64", "fp32", "fp16" or "tensor" (dense FP16, FP32 sums).
  /// For the card or its slice. Nothing if the card is unknown or has no such units.
  std::optional<double> operations_per_cycle;
  std::optional<Hertz> rated_clock;
  bool clock_is_published = false;  ///< If not, it is the highest that the driver allows.
};

/// One entry per precision. `multiprocessors` is CUDA's count for the device that did the work. It
/// overrules the card's cores, and without it the peak of a MIG slice is unknown.
std::vector<PeakRate> peak_rates(const GpuFacts& gpu,
                                 std::optional<int> multiprocessors = std::nullopt);

/// For one of kPrecisionNames, on the tensor cores or the ordinary ones.
std::optional<PeakRate> peak_rate(const GpuFacts& gpu, std::optional<int> multiprocessors,
                                  std::string_view precision, bool on_tensor_cores);

}  // namespace wattmark

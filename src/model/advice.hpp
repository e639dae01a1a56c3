// What to change in a job. A warning is different: it is about whether to trust a figure.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/units.hpp"

namespace wattmark {

/// A test holds docs/advice.md, which explains each, to this list.
namespace advice_code {
inline constexpr std::string_view kGpuIdle = "gpu_idle";
inline constexpr std::string_view kSlowStart = "slow_start";
inline constexpr std::string_view kGpuStarved = "gpu_starved";
inline constexpr std::string_view kIoBound = "io_bound";
inline constexpr std::string_view kGpuImbalance = "gpu_imbalance";
inline constexpr std::string_view kCpusUnused = "cpus_unused";
inline constexpr std::string_view kRequestTooLarge = "request_too_large";
inline constexpr std::string_view kTensorCoresUnused = "tensor_cores_unused";
inline constexpr std::string_view kGpuMemorySpare = "gpu_memory_spare";
inline constexpr std::array kAll{kGpuIdle,         kSlowStart,         kGpuStarved,
                                 kIoBound,         kGpuImbalance,      kCpusUnused,
                                 kRequestTooLarge, kTensorCoresUnused, kGpuMemorySpare};
}  // namespace advice_code

struct Advice {
  std::string code;
  std::string fact;    ///< The evidence, and what it cost.
  std::string remedy;  ///< One thing to try.
  /// What is at stake, over all trials, where that can be worked out.
  std::optional<Seconds> time;
  std::optional<Joules> energy;

  std::string message() const { return fact + ' ' + remedy; }
};

}  // namespace wattmark

#include "analysis/peak_rates.hpp"

#include <array>
#include <string>

namespace wattmark {
namespace {

/// Fused multiply-adds per multiprocessor per cycle; 0 where there are none or it is not known.
/// docs/metrics.md says where the figures come from.
struct Generation {
  std::string_view compute_capability;
  int fp64, fp32, fp16, tensor;
};

constexpr auto kGenerations = std::to_array<Generation>({
    {"6.0", 32, 64, 128, 0},
    {"6.1", 4, 128, 2, 0},
    {"7.0", 32, 64, 128, 512},
    {"7.5", 2, 64, 128, 512},
    {"8.0", 32, 64, 256, 1024},
    {"8.6", 2, 128, 128, 512},
    {"8.9", 2, 128, 128, 512},
    {"9.0", 64, 128, 256, 2048},
    {"10.0", 64, 128, 0, 4096},
    {"10.3", 2, 128, 0, 4096},
    {"12.0", 2, 128, 128, 512},
});

struct KnownCard {
  std::string_view name;  ///< As the driver gives it, less the maker. A last '*' matches any rest.
  std::string_view compute_capability;
  int cores;
  int boost_mhz;
  int tensor_mhz = 0;  ///< Where the tensor rating is for a lower clock.
};

constexpr auto kCards = std::to_array<KnownCard>({
    {"V100-SXM2-*", "7.0", 5120, 1530},
    {"V100-PCIE-*", "7.0", 5120, 1380},
    {"Quadro RTX 4000", "7.5", 2304, 1545},
    {"T4", "7.5", 2560, 1590},
    {"A100-*", "8.0", 6912, 1410},
    {"A100 80GB PCIe", "8.0", 6912, 1410},
    {"RTX A4000", "8.6", 6144, 1560},
    {"L40S", "8.9", 18176, 2520},
    {"GeForce RTX 4090", "8.9", 16384, 2520},
    {"H100 PCIe", "9.0", 14592, 1755, 1620},
    {"H100 80GB HBM3", "9.0", 16896, 1980, 1830},
    {"H200", "9.0", 16896, 1980, 1830},
    {"GH200 *", "9.0", 16896, 1980, 1830},
    // The top clocks are the driver's. The tensor clocks give the published 2250 and 2500 TFLOP/s.
    {"B200", "10.0", 18944, 1965, 1856},
    {"GB200", "10.0", 19456, 2062, 2008},
});

const KnownCard* find_card(const GpuFacts& gpu) {
  std::string_view name = gpu.name;
  for (const std::string_view maker : {"NVIDIA ", "Tesla "}) {
    if (name.starts_with(maker)) name.remove_prefix(maker.size());
  }
  for (const KnownCard& card : kCards) {
    const bool matches = card.name.ends_with('*')
                             ? name.starts_with(card.name.substr(0, card.name.size() - 1))
                             : name == card.name;
    if (matches && gpu.cores.value_or(card.cores) == card.cores) return &card;
  }
  return nullptr;
}

}  // namespace

std::vector<PeakRate> peak_rates(const GpuFacts& gpu, std::optional<int> multiprocessors) {
  std::vector<PeakRate> rates{{"fp64"}, {"fp32"}, {"fp16"}, {"tensor"}};
  const KnownCard* card = find_card(gpu);
  const std::string_view capability =
      card != nullptr ? card->compute_capability : std::string_view(gpu.compute_capability);
  const int whole_card = card != nullptr ? card->cores : gpu.cores.value_or(0);
  for (const Generation& generation : kGenerations) {
    if (generation.compute_capability != capability) continue;
    double cores = gpu.is_sliced() ? 0 : whole_card;
    if (multiprocessors) cores = static_cast<double>(*multiprocessors) * generation.fp32;
    if (cores <= 0) continue;
    // GeForce cards halve the tensor rate when sums are FP32, and the GTX ones have no such cores.
    const auto named = [&](const char* word) { return gpu.name.find(word) != std::string::npos; };
    const int tensor = named("GTX") ? 0 : generation.tensor / (named("GeForce") ? 2 : 1);
    const std::array per_cycle{generation.fp64, generation.fp32, generation.fp16, tensor};
    for (size_t i = 0; i < rates.size(); ++i) {
      if (per_cycle[i] > 0) {
        rates[i].operations_per_cycle = 2.0 * cores / generation.fp32 * per_cycle[i];
      }
      rates[i].clock_is_published = card != nullptr;
      rates[i].rated_clock = card != nullptr ? Hertz(card->boost_mhz * 1e6) : gpu.max_clock;
    }
    if (card != nullptr && card->tensor_mhz > 0) {
      rates.back().rated_clock = Hertz(card->tensor_mhz * 1e6);
    }
  }
  return rates;
}

std::optional<PeakRate> peak_rate(const GpuFacts& gpu, std::optional<int> multiprocessors,
                                  std::string_view precision, bool on_tensor_cores) {
  const bool is_fp64 = precision == "fp64";
  if (on_tensor_cores && precision == "fp32") return std::nullopt;
  // Published INT8 peaks of the B300 differ thirtyfold.
  if (precision == "int8" && gpu.compute_capability == "10.3") return std::nullopt;
  for (PeakRate rate : peak_rates(gpu, multiprocessors)) {
    if (rate.precision != (on_tensor_cores && !is_fp64 ? "tensor" : precision)) continue;
    if (!on_tensor_cores || !rate.operations_per_cycle) return rate;
    // Only the A100 and the H100 double FP64, and a GeForce card does not halve its integer rate.
    if (is_fp64 && gpu.compute_capability != "8.0" && gpu.compute_capability != "9.0") return rate;
    const double integer_factor = gpu.name.find("GeForce") != std::string::npos ? 4 : 2;
    if (precision == "tf32") *rate.operations_per_cycle /= 2;
    if (precision == "int8") *rate.operations_per_cycle *= integer_factor;
    if (precision == "fp8" || is_fp64) *rate.operations_per_cycle *= 2;
    return rate;
  }
  return std::nullopt;
}

}  // namespace wattmark

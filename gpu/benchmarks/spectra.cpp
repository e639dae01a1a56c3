#include "benchmarks/spectra.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "benchmarks/seeded.hpp"

namespace wattmark::gpu {
namespace {

/// Line `line` has its sample `i` at line * pitch + i * step.
struct Direction {
  size_t lines, pitch, length, step;
};

/// The sums are taken in the kernel's order, so that a near tie falls the same way.
void sum_threshold(const Spectra& spectra, Direction way, size_t window, float threshold,
                   std::vector<uint8_t>& mask) {
  const std::vector<uint8_t> before = mask;
  for (size_t line = 0; line < way.lines && window <= way.length; ++line) {
    const auto at = [&](size_t i) { return line * way.pitch + i * way.step; };
    float sum = 0;
    float count = 0;
    size_t flagged_to = 0;
    for (size_t end = 1; end <= way.length; ++end) {
      if (before[at(end - 1)] == 0) {
        sum += spectra.samples[at(end - 1)];
        count += 1;
      }
      if (end < window) continue;
      const size_t begin = end - window;
      if (count > 0 && std::abs(sum) > threshold * count) {
        for (flagged_to = std::max(flagged_to, begin); flagged_to < end; ++flagged_to)
          mask[at(flagged_to)] = 1;
      }
      if (before[at(begin)] == 0) {
        sum -= spectra.samples[at(begin)];
        count -= 1;
      }
    }
  }
}

void rank_operator(Direction way, int clean, std::vector<uint8_t>& mask) {
  std::vector<int> sums(way.length + 1);
  std::vector<int> least(way.length + 1);
  for (size_t line = 0; line < way.lines; ++line) {
    const auto at = [&](size_t i) { return line * way.pitch + i * way.step; };
    for (size_t i = 0; i < way.length; ++i) {
      sums[i + 1] = sums[i] + (mask[at(i)] != 0 ? 1 : clean);
      least[i + 1] = std::min(least[i], sums[i + 1]);
    }
    int most = sums.back();
    for (size_t i = way.length; i-- > 0; most = std::max(most, sums[i]))
      mask[at(i)] = most >= least[i] ? 1 : 0;
  }
}

}  // namespace

Spectra make_spectra(unsigned channels, unsigned times, uint32_t seed) {
  const size_t count = size_t{channels} * times;
  Spectra spectra{channels, times, std::vector<float>(count), std::vector<uint8_t>(count)};
  uint32_t drawn = 0;
  const auto share = [&] { return (seeded_double(seed, drawn++) + 1) / 2; };
  const auto below = [&](unsigned limit) {
    return std::min(static_cast<unsigned>(share() * limit), limit - 1);
  };
  for (float& sample : spectra.samples) {
    const double radius = std::sqrt(-2 * std::log(std::max(share(), 1e-300)));
    sample = static_cast<float>(radius * std::cos(2 * std::numbers::pi * share()));
  }
  const auto inject = [&](unsigned height, unsigned width, double faintest, double strongest) {
    const unsigned top = below(channels - height + 1);
    const unsigned left = below(times - width + 1);
    const auto strength = static_cast<float>(faintest * std::pow(strongest / faintest, share()));
    for (size_t i = 0; i < size_t{height} * width; ++i) {
      const size_t at = (top + i / width) * times + left + i % width;
      spectra.samples[at] += strength;
      spectra.injected[at] = 1;
    }
  };
  for (unsigned i = 0; i <= channels / 40; ++i) inject(1, 1 + below(times), 0.3, 10);
  for (unsigned i = 0; i <= times / 150; ++i) inject(1 + below(channels), 1, 0.5, 10);
  for (size_t i = 0; i <= count / 2000; ++i) inject(1, 1, 3, 100);
  return spectra;
}

float noise_scale(std::vector<float> samples) {
  const auto cut = samples.begin() + static_cast<std::ptrdiff_t>(samples.size() * 9 / 10);
  std::nth_element(samples.begin(), cut, samples.end());
  double squares = 0;
  for (const float sample : samples) squares += std::pow(std::min(sample, *cut), 2);
  const double scale = 1.0541 * std::sqrt(squares / (2.0 * static_cast<double>(samples.size())));
  return scale > 0 ? static_cast<float>(scale) : 1;
}

float threshold_for(unsigned k, float scale) {
  return static_cast<float>(6 * std::pow(1.5, k) / (1U << k)) * scale;
}

std::vector<uint8_t> flag_on_host(const Spectra& spectra, float scale, int clean) {
  const Direction along_time{spectra.channels, spectra.times, spectra.times, 1};
  const Direction along_frequency{spectra.times, 1, spectra.channels, spectra.times};
  std::vector<uint8_t> mask(spectra.samples.size());
  for (unsigned k = 0; k < kWindowLengths; ++k) {
    for (const Direction way : {along_time, along_frequency})
      sum_threshold(spectra, way, 1U << k, threshold_for(k, scale), mask);
  }
  for (const Direction way : {along_time, along_frequency}) rank_operator(way, clean, mask);
  return mask;
}

}  // namespace wattmark::gpu

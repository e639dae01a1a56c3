// Seeded spectra with known interference, and the host's own flagging of them.
#pragma once

#include <cstdint>
#include <vector>

namespace wattmark::gpu {

inline constexpr unsigned kWindowLengths = 9;

/// One row for each channel. The background has been removed, so the noise has a mean of zero.
struct Spectra {
  unsigned channels = 0;
  unsigned times = 0;
  std::vector<float> samples;
  std::vector<uint8_t> injected;
};

/// Noise of unit variance, with narrow lines, broad bursts and spikes, from faint to strong.
Spectra make_spectra(unsigned channels, unsigned times, uint32_t seed);

/// AOFlagger's: from the root mean square, with the top tenth lowered to the 90th percentile.
float noise_scale(std::vector<float> samples);

/// Of the mean of a window of 2^k samples.
float threshold_for(unsigned k, float scale);

/// `clean` is a clean sample's weight in the rank operator: 1 - 1/eta.
std::vector<uint8_t> flag_on_host(const Spectra& spectra, float scale, int clean);

}  // namespace wattmark::gpu

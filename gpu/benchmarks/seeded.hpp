// The inputs that kernels/prelude.cl makes on the device, made again on the host.
#pragma once

#include <cstdint>

namespace wattmark::gpu {

constexpr int64_t seeded_bits(uint32_t seed, uint32_t index) {
  uint64_t z = ((uint64_t{seed} << 32) + index + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return static_cast<int64_t>(z ^ (z >> 31));
}

/// These are from -1 to 1, and are one number at two precisions.
constexpr float seeded_float(uint32_t seed, uint32_t index) {
  return static_cast<float>(static_cast<int32_t>(seeded_bits(seed, index) >> 32)) * 0x1p-31F;
}
constexpr double seeded_double(uint32_t seed, uint32_t index) {
  return static_cast<double>(seeded_bits(seed, index)) * 0x1p-63;
}

}  // namespace wattmark::gpu

// Filling and checking whole buffers on the device, with kernels/buffers.cl.
#pragma once

#include <span>

#include "benchmarks/seeded.hpp"
#include "benchmarks/tally.hpp"

namespace wattmark::gpu {

/// What a buffer should hold: one seed's floats, plus `factor` times the next seed's.
struct SeededFloats {
  uint32_t seed = 0;
  float factor = 0;  ///< Zero or a power of two, so that fusing the operations changes nothing.

  float at(uint32_t index) const {
    const float own = seeded_float(seed, index);
    return factor == 0 ? own : own + factor * seeded_float(seed + 1, index);
  }
};

/// On the host. Throws at the first value that is wrong. `first` is the index of values[0].
void expect_floats(std::span<const float> values, size_t first, SeededFloats right);

class BufferKernels {
 public:
  explicit BufferKernels(Device& device);

  void poison(const Buffer& buffer);
  void fill_seeded(const Buffer& buffer, uint32_t seed);

  /// Throws unless every value is right. The device checks them all. The host checks a sample,
  /// which catches a device that makes the same mistake in its inputs and in its check.
  void expect(const Buffer& buffer, SeededFloats right);

  /// Only queues it. At most Tally::kSlots may come before `wrong_words`.
  void check_and_poison(const Buffer& buffer, const Buffer& right);
  /// Waits for those checks, and gives how many 32-bit words differed. Throws if one did not run.
  uint64_t wrong_words() { return tally_.collect(); }

 private:
  void expect_on_host(const Buffer& buffer, size_t first, size_t count, SeededFloats right);

  Device& device_;
  std::unique_ptr<Program> program_;
  Tally tally_;
};

}  // namespace wattmark::gpu

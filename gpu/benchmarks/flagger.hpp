// Flags a batch of spectra on a device. The batch repeats a few patterns, so the host can check one
// image of each, and the device that the rest are like those.
#pragma once

#include "benchmarks/buffer_kernels.hpp"
#include "benchmarks/measurement.hpp"
#include "benchmarks/spectra.hpp"

namespace wattmark::gpu {

/// How many images of that size keep every thread of the device busy, if `room` bytes hold them.
unsigned images_for(const DeviceFacts& device, size_t room, unsigned channels, unsigned times);

class Flagger {
 public:
  /// `images` is rounded up to a whole number of vectors. `clean` is as for `flag_on_host`.
  Flagger(Device& device, const Options& options, std::span<const Spectra> patterns,
          unsigned images, float scale, int clean);

  /// Makes the result read as not flagged at all.
  void poison();
  void queue();

  /// The flags of each pattern. Throws if two images of one pattern differ.
  std::vector<std::vector<uint8_t>> masks();

  unsigned images() const { return images_; }
  double samples() const { return 1.0 * channels_ * times_ * images_; }

 private:
  Device& device_;
  BufferKernels buffers_;
  Tally tally_;
  unsigned channels_;
  unsigned times_;
  unsigned width_;
  unsigned images_;
  unsigned kinds_;  ///< How many of the patterns the batch has.
  unsigned group_;
  float scale_;
  int clean_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Program> batch_program_;
  Memory input_;
  Memory work_;
  Memory scratch_;
};

}  // namespace wattmark::gpu

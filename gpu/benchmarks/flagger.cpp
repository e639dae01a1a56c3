#include "benchmarks/flagger.hpp"

#include <cmath>

namespace wattmark::gpu {

Flagger::Flagger(Device& device, const Options& options, std::span<const Spectra> patterns,
                 unsigned images, float scale, int clean)
    : device_(device),
      buffers_(device),
      patterns_(patterns.size()),
      channels_(patterns[0].channels),
      times_(patterns[0].times),
      // CUDA has no vector comparisons, and a GPU's lanes are its items anyway.
      width_(device.facts.backend == "cuda" ? 1 : options.width_for(device, 4, 4)),
      images_(ceiling(images, width_) * width_),
      group_(options.shapes_for_cpu(device) ? 8 : 64),
      scale_(scale),
      clean_(clean),
      program_(device.build(kernel_source("rfi", {{"WIDTH", std::to_string(width_)}}))) {
  if (samples() >= 0x1p31) throw Error("a batch may have 2^31 samples at most");
  for (Memory* each : {&input_, &work_, &scratch_})
    *each = device.allocate(static_cast<size_t>(samples()) * 4);
  std::vector<float> row(size_t{times_} * images_);
  for (size_t channel = 0; channel < channels_; ++channel) {
    for (size_t time = 0; time < times_; ++time) {
      for (unsigned image = 0; image < images_; ++image)
        row[time * images_ + image] = patterns[image % patterns_].samples[channel * times_ + time];
    }
    device.write(*input_, channel * row.size() * 4, row.data(), row.size() * 4);
  }
}

void Flagger::poison() {
  buffers_.fill_seeded(*work_, 1);
}

void Flagger::queue() {
  struct Direction {
    unsigned items, pitch, step, length;
  };
  const unsigned lanes = images_ / width_;
  const std::array ways{Direction{channels_ * lanes, times_ * lanes, lanes, times_},
                        Direction{times_ * lanes, lanes, times_ * lanes, channels_}};
  const Buffer* from = input_.get();
  for (unsigned k = 0; k < kWindowLengths; ++k) {
    for (const Direction& way : ways) {
      // A window of one sample is the same in both directions.
      if (way.length < 1U << k || (k == 0 && from == work_.get())) continue;
      launch_over(*program_, "sum_threshold", way.items,
                  {work_.get(), std::exchange(from, work_.get()), way.items, lanes, way.pitch,
                   way.step, way.length, 1U << k, threshold_for(k, scale_)},
                  group_);
    }
  }
  for (const Direction& way : ways) {
    launch_over(*program_, "rank_operator", way.items,
                {work_.get(), scratch_.get(), way.items, lanes, way.pitch, way.step, way.length,
                 static_cast<float>(clean_)},
                group_);
  }
}

std::vector<std::vector<uint8_t>> Flagger::masks() {
  std::vector<std::vector<uint8_t>> all(std::min<size_t>(patterns_, images_));
  std::vector<float> row(size_t{times_} * images_);
  for (size_t channel = 0; channel < channels_; ++channel) {
    device_.read(row.data(), *work_, channel * row.size() * 4, row.size() * 4);
    for (size_t time = 0; time < times_; ++time) {
      for (unsigned image = 0; image < images_; ++image) {
        const uint8_t flag = std::isnan(row[time * images_ + image]) ? 1 : 0;
        std::vector<uint8_t>& mask = all[image % patterns_];
        if (image < patterns_) mask.push_back(flag);
        if (mask.back() != flag)
          throw Error("a wrong answer: like images differ at channel {}, time {}", channel, time);
      }
    }
  }
  return all;
}

}  // namespace wattmark::gpu

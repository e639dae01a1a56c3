#include "benchmarks/flagger.hpp"

#include <cmath>

namespace wattmark::gpu {
namespace {

/// The kernels index a batch in 32 bits.
constexpr size_t kMostSamples = (size_t{1} << 31) - 1;
constexpr size_t kWarp = 32;
constexpr unsigned kImagesOnCpu = 16;
/// Steps of a sweep. A CPU loads ahead by itself, and is slower with more.
constexpr const char* kAheadOnCpu = "2";
constexpr const char* kAheadOnGpu = "8";

}  // namespace

unsigned images_for(const DeviceFacts& device, size_t room, unsigned channels, unsigned times) {
  if (device.is_cpu) return kImagesOnCpu;
  // A thread sweeps one line of one image, and the sweep along the longer side has the fewer lines.
  const size_t filling = size_t{device.units} * device.threads_per_unit / std::min(channels, times);
  const size_t fitting = std::min(room / sizeof(float), kMostSamples) / (size_t{channels} * times);
  const size_t images = std::min(std::max(filling, kWarp), fitting);
  // So that a warp's loads are one aligned line of the cache.
  return static_cast<unsigned>(images >= kWarp ? images / kWarp * kWarp
                                               : std::max<size_t>(images, 1));
}

Flagger::Flagger(Device& device, const Options& options, std::span<const Spectra> patterns,
                 unsigned images, float scale, int clean)
    : device_(device),
      buffers_(device),
      tally_(device),
      channels_(patterns[0].channels),
      times_(patterns[0].times),
      // CUDA has no vector comparisons, and a GPU's lanes are its items anyway.
      width_(device.facts.backend == "cuda" ? 1 : options.width_for(device, 4, 4)),
      images_(ceiling(images, width_) * width_),
      kinds_(std::min(static_cast<unsigned>(patterns.size()), images_)),
      // A multiprocessor may hold only 16 groups, so smaller ones would leave it part empty.
      group_(options.shapes_for_cpu(device) ? 8 : 128),
      scale_(scale),
      clean_(clean),
      program_(device.build(kernel_source(
          "rfi", {{"WIDTH", std::to_string(width_)},
                  {"AHEAD", options.shapes_for_cpu(device) ? kAheadOnCpu : kAheadOnGpu}}))),
      batch_program_(device.build(kernel_source("rfi_batch", Tally::definitions()))) {
  if (samples() > kMostSamples) throw Error("a batch may have 2^31 samples at most");
  const auto count = static_cast<uint32_t>(samples());
  for (Memory* each : {&input_, &work_, &scratch_}) *each = device.allocate(size_t{count} * 4);
  std::vector<float> interleaved(size_t{channels_} * times_ * kinds_);
  for (size_t i = 0; i < interleaved.size(); ++i)
    interleaved[i] = patterns[i % kinds_].samples[i / kinds_];
  device.write(*scratch_, 0, interleaved.data(), interleaved.size() * 4);
  launch_over(*batch_program_, "repeat_patterns", count,
              {input_.get(), scratch_.get(), images_, kinds_, count});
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
  tally_.queue_check(*batch_program_, "check_like_images", static_cast<uint32_t>(samples()),
                     {work_.get(), scratch_.get(), images_, kinds_});
  if (const uint64_t wrong = tally_.collect())
    throw Error("a wrong answer: like images differ in {}", counted(wrong, "flag"));
  std::vector<float> interleaved(size_t{channels_} * times_ * kinds_);
  device_.read(interleaved.data(), *scratch_, 0, interleaved.size() * 4);
  std::vector<std::vector<uint8_t>> all(kinds_);
  for (size_t i = 0; i < interleaved.size(); ++i)
    all[i % kinds_].push_back(std::isnan(interleaved[i]) ? 1 : 0);
  return all;
}

}  // namespace wattmark::gpu

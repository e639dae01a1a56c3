#include "benchmarks/buffer_kernels.hpp"

#include "benchmarks/measurement.hpp"

namespace wattmark::gpu {
namespace {

constexpr size_t kSampledStretches = 64;
constexpr size_t kStretchFloats = 1024;
constexpr size_t kFloatsPerRead = size_t{4} << 20;

}  // namespace

void expect_floats(std::span<const float> values, size_t first, SeededFloats right) {
  for (size_t i = 0; i < values.size(); ++i) {
    const float expected = right.at(static_cast<uint32_t>(first + i));
    if (values[i] != expected)
      throw Error("a wrong answer: value {} is {}, not {}", first + i, values[i], expected);
  }
}

BufferKernels::BufferKernels(Device& device)
    : device_(device),
      program_(device.build(kernel_source("buffers", Tally::definitions()))),
      tally_(device) {}

void BufferKernels::poison(const Buffer& buffer) {
  launch_over(*program_, "poison", buffer.size / 4, {&buffer, ceiling(buffer.size, 4)});
}

void BufferKernels::fill_seeded(const Buffer& buffer, uint32_t seed) {
  launch_over(*program_, "fill_seeded", buffer.size / 4, {&buffer, ceiling(buffer.size, 4), seed});
}

void BufferKernels::expect(const Buffer& buffer, SeededFloats right) {
  const uint32_t count = ceiling(buffer.size, 4);
  if (count <= kSampledStretches * kStretchFloats) {
    expect_on_host(buffer, 0, count, right);
  } else {
    for (size_t i = 0; i < kSampledStretches; ++i) {
      const size_t first = i * (count - kStretchFloats) / (kSampledStretches - 1);
      expect_on_host(buffer, first, kStretchFloats, right);
    }
  }
  tally_.queue_check(*program_, "check_seeded", count, {&buffer, right.seed, right.factor});
  const uint64_t wrong = tally_.collect();
  if (wrong == 0) return;
  // The benchmark has failed, so there is time for the host to find which value it was.
  expect_on_host(buffer, 0, count, right);
  throw Error("a wrong answer: the device found {}, and the host found none",
              counted(wrong, "wrong value"));
}

void BufferKernels::expect_on_host(const Buffer& buffer, size_t first, size_t count,
                                   SeededFloats right) {
  std::vector<float> part;
  for (const size_t end = first + count; first < end; first += part.size()) {
    part.resize(std::min(kFloatsPerRead, end - first));
    device_.read(part.data(), buffer, first * 4, part.size() * 4);
    expect_floats(part, first, right);
  }
}

void BufferKernels::check_and_poison(const Buffer& buffer, const Buffer& right) {
  tally_.queue_check(*program_, "check_and_poison", ceiling(buffer.size, 4), {&buffer, &right});
}

}  // namespace wattmark::gpu

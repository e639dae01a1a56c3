#include <cmath>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/buffer_kernels.hpp"
#include "benchmarks/measurement.hpp"

namespace wattmark::gpu {
namespace {

/// Its products are exact, so the host gets the same answer without a fused operation.
constexpr float kFactor = 2;

Kind kind_of(const std::string& kernel) {
  return {kernel + "_bandwidth", "B/s", Better::higher, Across::sum};
}

size_t buffer_size(Device& device, const Options& options) {
  if (options.buffer != 0) return options.buffer;
  const DeviceFacts& facts = device.facts;
  const size_t wanted = std::max(size_t{facts.is_cpu ? 256U : 2048U} << 20, facts.cache * 8);
  return std::min({wanted, device.free_memory() / 4, facts.largest_buffer, size_t{8} << 30});
}

class Stream : public Task {
 public:
  Stream(Device& device, const Options& options, std::string kernel)
      : device_(device), buffers_(device), kernel_(std::move(kernel)) {
    const bool for_cpu = options.shapes_for_cpu(device);
    const unsigned width = options.width_for(device, 4, 16);
    vectors_ = ceiling(buffer_size(device, options), size_t{4} * width);
    run_ = for_cpu ? 4096 : 1;
    group_ = for_cpu ? 1 : kGroup;
    Named<std::string> definitions{{"WIDTH", std::to_string(width)},
                                   {"RUN", std::to_string(run_)},
                                   {"STEP", std::to_string(group_)}};
    if (for_cpu) definitions.emplace_back("STREAMS_PAST_CACHE", "1");
    program_ = device.build(kernel_source("memory", definitions));
    for (uint32_t i = 0; i < (kernel_ == "copy" ? 2U : 3U); ++i) {
      arrays_.push_back(device.allocate(size_t{vectors_} * width * 4));
      buffers_.fill_seeded(*arrays_[i], i);
    }
  }

  void poison() override { buffers_.poison(*arrays_[0]); }

  void queue() override {
    std::vector<Argument> arguments{arrays_[0].get(), arrays_[1].get()};
    if (arrays_.size() == 3) arguments.insert(arguments.end(), {arrays_[2].get(), kFactor});
    arguments.emplace_back(vectors_);
    launch_over(*program_, kernel_.c_str(), ceiling(vectors_, run_), arguments, group_);
  }

  void conclude(double per_second, Member& member) override {
    const bool is_copy = arrays_.size() == 2;
    buffers_.expect(*arrays_[0], {.seed = 1, .factor = is_copy ? 0 : kFactor});
    const auto size = static_cast<double>(arrays_[0]->size);
    const double rate = per_second * size * static_cast<double>(arrays_.size());
    member.add(kind_of(kernel_), rate);
    if (const std::optional<double> theory = device_.facts.memory_bandwidth)
      member.add({kernel_ + "_share_of_peak", "%", Better::higher}, rate / *theory * 100);
    if (is_copy) member.add({"buffer_size", "B", Better::neither, Across::least}, size);
  }

 private:
  Device& device_;
  BufferKernels buffers_;
  std::string kernel_;
  unsigned vectors_ = 0;
  unsigned run_ = 1;
  unsigned group_ = 1;
  std::unique_ptr<Program> program_;
  std::vector<Memory> arrays_;
};

}  // namespace

void run_memory(const Options& options, Outcome& outcome) {
  for (const std::string kernel : {"copy", "triad"}) {
    measure(outcome.members, kernel, kind_of(kernel), options.time,
            [&](Device& device) { return std::make_unique<Stream>(device, options, kernel); });
  }
  bool fits_cache = false;
  for (Member& member : outcome.members) {
    const DeviceFacts& facts = member.device->facts;
    const Kind theory{"theoretical_bandwidth", "B/s", Better::neither, Across::sum};
    facts.memory_bandwidth ? member.add(theory, *facts.memory_bandwidth)
                           : member.skip(theory, "only CUDA gives the memory's clock and width");
    fits_cache = fits_cache || member.value_of("buffer_size").value_or(HUGE_VAL) <
                                   4.0 * static_cast<double>(facts.cache);
  }
  if (fits_cache) {
    outcome.diagnostics.push_back(
        {code::kCacheMeasured,
         "The buffers are under four times the cache, so the figures overstate the memory.",
         "Raise buffer, or free the device's memory."});
  }
  outcome.lead_with("bandwidth", {"copy_bandwidth", "triad_bandwidth"});
}

}  // namespace wattmark::gpu

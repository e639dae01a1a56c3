#include <cmath>

#include "benchmarks/benchmarks.hpp"
#include "benchmarks/buffer_kernels.hpp"
#include "benchmarks/measurement.hpp"
#include "benchmarks/seeded.hpp"

namespace wattmark::gpu {
namespace {

/// Items repeat this many sets of starting values, so the host can check every one of them.
constexpr unsigned kKinds = 7;
constexpr unsigned kUnrolled = 16;

template <class Real>
class Chains : public Task {
 public:
  Chains(Device& device, const Options& options, Kind kind)
      : device_(device), buffers_(device), kind_(std::move(kind)) {
    if (sizeof(Real) == 8 && !device.facts.has_fp64) throw Unsupported("the device has no FP64");
    const bool for_cpu = options.shapes_for_cpu(device);
    width_ = options.width_for(device, sizeof(Real), 0);
    chains_ = for_cpu ? 12 : 8;
    group_ = for_cpu ? 1 : kGroup;
    // A whole number of full waves, whether a multiprocessor holds 1024, 1536 or 2048 threads.
    items_ = options.items != 0 ? options.items : device.facts.units * (for_cpu ? 512 : 6144);
    rounds_ = options.rounds != 0 ? options.rounds : 512;
    program_ = device.build(kernel_source("peak", {{"REAL", sizeof(Real) == 8 ? "double" : "float"},
                                                   {"WIDTH", std::to_string(width_)},
                                                   {"CHAINS", std::to_string(chains_)},
                                                   {"KINDS", std::to_string(kKinds)}}));
    values_.resize(size_t{2 + kKinds * chains_} * width_);
    for (uint32_t i = 0; i < values_.size(); ++i)
      values_[i] = static_cast<Real>(seeded_double(1, i));
    // So near to -1 that the chains neither settle nor grow, and the answer counts their steps.
    for (unsigned lane = 0; lane < width_; ++lane)
      values_[lane] =
          static_cast<Real>(-1 + (2 + seeded_double(2, lane)) / (4.0 * rounds_ * kUnrolled));
    inputs_ = device.allocate(values_.size() * sizeof(Real));
    device.write(*inputs_, 0, values_.data(), inputs_->size);
    results_ = device.allocate(size_t{items_} * chains_ * width_ * sizeof(Real));
  }

  void poison() override { buffers_.poison(*results_); }
  void queue() override {
    launch_over(*program_, "peak", items_, {results_.get(), inputs_.get(), items_, rounds_},
                group_);
  }

  void conclude(double per_second, Member& member) override {
    for (size_t i = size_t{2} * width_; i < values_.size(); ++i) {
      for (unsigned step = 0; step < rounds_ * kUnrolled; ++step)
        values_[i] = std::fma(values_[i], values_[i % width_], values_[width_ + i % width_]);
    }
    std::vector<Real> results(results_->size / sizeof(Real));
    device_.read(results.data(), *results_, 0, results_->size);
    for (size_t i = 0; i < results.size(); ++i) {
      const size_t item = i / width_ % items_;
      const size_t chain = i / width_ / items_;
      const Real right = values_[(2 + item % kKinds * chains_ + chain) * width_ + i % width_];
      if (results[i] != right)
        throw Error("a wrong answer: value {} is {}, not {}", i, results[i], right);
    }
    member.add(kind_, per_second * 2 * static_cast<double>(results.size()) * rounds_ * kUnrolled);
  }

 private:
  Device& device_;
  BufferKernels buffers_;
  Kind kind_;
  unsigned width_ = 1;
  unsigned chains_ = 1;
  unsigned group_ = 1;
  unsigned items_ = 1;
  unsigned rounds_ = 1;
  std::vector<Real> values_;
  std::unique_ptr<Program> program_;
  Memory inputs_;
  Memory results_;
};

template <class Real>
void measure_in(const std::string& precision, const Options& options, Outcome& outcome) {
  const Kind kind{precision + "_flops", "FLOP/s", Better::higher, Across::sum};
  measure(outcome.members, precision, kind, options.time,
          [&](Device& device) { return std::make_unique<Chains<Real>>(device, options, kind); });
}

}  // namespace

void run_peak(const Options& options, Outcome& outcome) {
  measure_in<float>("fp32", options, outcome);
  measure_in<double>("fp64", options, outcome);
  outcome.lead_with("flops", {"fp32_flops", "fp64_flops"});
  outcome.parameters.emplace_back("precision", "fp32");
}

}  // namespace wattmark::gpu

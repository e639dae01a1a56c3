// The product of two seeded square matrices on one device, and the check of its answer.
#pragma once

#include "benchmarks/buffer_kernels.hpp"
#include "benchmarks/measurement.hpp"
#include "benchmarks/number_formats.hpp"

namespace wattmark::gpu {

/// The largest up to 8192 whose matrices each fit in `room`, and whose product takes under a
/// quarter of a second. `probe` is the time for 1024.
unsigned order_for(Seconds probe, size_t room, Precision precision);

class Product {
 public:
  /// Through the fastest of cuBLASLt's candidates, or else the portable kernel.
  static std::unique_ptr<Product> make(Device& device, const Options& options, Precision precision);

  Product(Device& device, const Options& options, Precision precision, unsigned order);

  void queue(const Buffer& into);

  /// Throws if it is wrong. Otherwise gives its root-mean-square error against FP64 arithmetic on
  /// the unrounded inputs, relative to the elements' size.
  double check(const Buffer& product);

  double operations() const { return 2.0 * order * order * order; }
  bool uses_tensor_cores() const { return vendor_ && vendor_->uses_tensor_cores(candidate_); }

  const unsigned order;
  BufferKernels buffers;
  Memory result;

 private:
  void build_portable(const Options& options);
  void choose_candidate();
  std::unique_ptr<Program> matrix_program(const Format& format) const;
  uint32_t index_in_b(unsigned row, unsigned column) const {
    return vendor_ ? column * order + row : row * order + column;
  }
  double usual_element() const;
  template <class Real>
  void check_every_row(const Buffer& product);
  double check_samples(const Buffer& product);

  Device& device_;
  Precision precision_;
  Formats formats_;
  std::unique_ptr<VendorGemm> vendor_;
  size_t candidate_ = 0;
  std::unique_ptr<Program> portable_;
  Extent groups_{};
  Extent items_{};
  std::unique_ptr<Program> inputs_;
  Memory a_;
  Memory b_;
};

}  // namespace wattmark::gpu

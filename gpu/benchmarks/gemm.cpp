#include "benchmarks/benchmarks.hpp"
#include "benchmarks/product.hpp"

namespace wattmark::gpu {
namespace {

Kind rate_of(const std::string& precision) {
  return {precision + "_flops", "FLOP/s", Better::higher, Across::sum};
}

class Gemm : public Task {
 public:
  Gemm(std::unique_ptr<Product> product, std::string name)
      : product_(std::move(product)), name_(std::move(name)) {}

  void poison() override { product_->buffers.poison(*product_->result); }
  void queue() override { product_->queue(*product_->result); }

  void conclude(double per_second, Member& member) override {
    const double error = product_->check(*product_->result);
    member.add(rate_of(name_), per_second * product_->operations());
    member.add({name_ + "_error", "", Better::lower, Across::most}, error);
    member.add({name_ + "_tensor_cores", "", Better::neither, Across::least},
               product_->uses_tensor_cores() ? 1 : 0);
    member.add({name_ + "_order", "", Better::neither, Across::least}, product_->order);
  }

 private:
  std::unique_ptr<Product> product_;
  std::string name_;
};

}  // namespace

void run_gemm(const Options& options, Outcome& outcome) {
  std::vector<std::string> rates;
  for (size_t i = 0; i < kPrecisionNames.size(); ++i) {
    const auto precision = static_cast<Precision>(i);
    const std::vector<Precision>& wanted = options.precisions;
    if (!wanted.empty() && std::count(wanted.begin(), wanted.end(), precision) == 0) continue;
    const std::string name = kPrecisionNames.at(i);
    rates.insert(precision == Precision::fp32 ? rates.begin() : rates.end(), rate_of(name).name);
    measure(outcome.members, name, rate_of(name), options.time, [&](Device& device) {
      return std::make_unique<Gemm>(Product::make(device, options, precision), name);
    });
  }
  const std::string lead = outcome.lead_with("flops", rates);
  outcome.parameters.emplace_back("precision", lead.substr(0, lead.find('_')));
  label_kernel(options, outcome);
  const auto ran_fp8 = [](const Member& member) {
    return member.value_of(rate_of("fp8").name).has_value();
  };
  if (std::any_of(outcome.members.begin(), outcome.members.end(), ran_fp8)) label_fp8(outcome);
}

void label_fp8(Outcome& outcome) {
  outcome.parameters.emplace_back("fp8_accumulation", "fast");
}

void label_kernel(const Options& options, Outcome& outcome) {
  std::string lacking = options.is_portable ? "that was asked for" : "";
  for (const Member& member : outcome.members) {
    if (lacking.empty()) lacking = member.device->why_no_vendor_gemm();
  }
  outcome.parameters.emplace_back("kernel", lacking.empty() ? "cublaslt" : "portable");
  if (lacking.empty()) return;
  outcome.diagnostics.push_back(
      {code::kPortableKernel,
       strf("The matrix products are by wattmark's portable kernel, which is "
            "slower than a vendor's and is no peak figure ({}).",
            lacking)});
}

}  // namespace wattmark::gpu

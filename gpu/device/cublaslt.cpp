#include "device/cuda_libraries.hpp"

namespace wattmark::gpu::cuda {
namespace {

constexpr size_t kWorkspace = size_t{32} << 20;
constexpr int kMostCandidates = 8;

struct Types {
  int input, output, compute, scale;
  int least_capability;
};

/// In the order of `Precision`.
constexpr auto kTypes = std::to_array<Types>({{kDouble, kDouble, kComputeDouble, kDouble, 0},
                                              {kFloat, kFloat, kComputeFloat, kFloat, 0},
                                              {kFloat, kFloat, kComputeTf32, kFloat, 80},
                                              {kHalf, kHalf, kComputeFloat, kFloat, 0},
                                              {kBfloat, kBfloat, kComputeFloat, kFloat, 80},
                                              {kE4m3, kBfloat, kComputeFloat, kFloat, 89},
                                              {kInt8, kInt32, kComputeInt, kInt32, 61}});

void check_lt(Code code, const char* doing) {
  if (code == 0) return;
  const char* remedy = "Check that cuBLASLt is of a CUDA version that the driver and the card have";
  if (code == kLtOutOfMemory) remedy = "The memory is full. Is another job using the card?";
  if (code == kLtExecutionFailed) remedy = "Look for Xid errors in dmesg, and run wattmark doctor";
  throw Error("{} failed: cuBLASLt status {}. {}", doing, code, remedy);
}

class LtGemm : public VendorGemm {
 public:
  LtGemm(GemmSetting setting, const Types& types, unsigned order)
      : setting_(std::move(setting)),
        api_(setting_.library),
        types_(types),
        workspace_(setting_.device.allocate(kWorkspace)) {
    setting_.stream();
    library_ = make(api_.cublasLtCreate, api_.cublasLtDestroy);
    operation_ = make(api_.cublasLtMatmulDescCreate, api_.cublasLtMatmulDescDestroy, types.compute,
                      types.scale);
    const auto describe = [&](int attribute, auto value) {
      check_lt(
          api_.cublasLtMatmulDescSetAttribute(operation_.get(), attribute, &value, sizeof value),
          "describing the product");
    };
    // The one layout that FP8 and INT8 take.
    describe(kTransposeFirst, int32_t{kTransposed});
    // Otherwise the tensor cores stop now and then, to move their partial sums into FP32.
    if (types.input == kE4m3) describe(kFastAccumulation, int8_t{1});
    const auto layout = [&](int type) {
      return make(api_.cublasLtMatrixLayoutCreate, api_.cublasLtMatrixLayoutDestroy, type,
                  uint64_t{order}, uint64_t{order}, int64_t{order});
    };
    input_ = layout(types.input);
    output_ = layout(types.output);
    find_candidates(order);
  }

  size_t candidates() const override { return candidates_.size(); }

  bool uses_tensor_cores(size_t candidate) const override {
    uint64_t flags = 0;
    size_t written = 0;
    check_lt(
        api_.cublasLtMatmulAlgoCapGetAttribute(&candidates_.at(candidate).algorithm,
                                               kImplementation, &flags, sizeof flags, &written),
        "asking about an algorithm");
    return (flags & kTensorCores) != 0;
  }

  void launch(size_t candidate, const Buffer& c, const Buffer& a, const Buffer& b) override {
    constexpr double kOneDouble = 1;
    constexpr float kOneFloat = 1;
    constexpr int32_t kOneInt = 1;
    constexpr uint64_t kZero = 0;
    const void* one = &kOneInt;
    if (types_.scale == kDouble) one = &kOneDouble;
    if (types_.scale == kFloat) one = &kOneFloat;
    const auto& at = setting_.address_of;
    // cuBLASLt stores by columns, so it is asked for the transpose of C, which is B' A'.
    check_lt(api_.cublasLtMatmul(library_.get(), operation_.get(), one, at(b), input_.get(), at(a),
                                 input_.get(), &kZero, at(c), output_.get(), at(c), output_.get(),
                                 &candidates_.at(candidate).algorithm, at(*workspace_), kWorkspace,
                                 setting_.stream()),
             "a matrix product");
  }

 private:
  using Owned = std::shared_ptr<void>;

  template <class... Arguments>
  static Owned make(Code (*create)(Handle*, Arguments...), Code (*destroy)(Handle),
                    Arguments... arguments) {
    Handle handle = nullptr;
    check_lt(create(&handle, arguments...), "starting cuBLASLt");
    return {handle, destroy};
  }

  void find_candidates(unsigned order) {
    const Owned wishes =
        make(api_.cublasLtMatmulPreferenceCreate, api_.cublasLtMatmulPreferenceDestroy);
    const auto wish = [&](int attribute, auto value) {
      check_lt(
          api_.cublasLtMatmulPreferenceSetAttribute(wishes.get(), attribute, &value, sizeof value),
          "describing the product");
    };
    wish(kWorkspaceBytes, uint64_t{kWorkspace});
    // The other reductions round partial sums, or add them in an order that changes from run to
    // run.
    wish(kReductions, uint32_t{kReduceInComputeType});
    candidates_.resize(kMostCandidates);
    int found = 0;
    const Code code = api_.cublasLtMatmulAlgoGetHeuristic(
        library_.get(), operation_.get(), input_.get(), input_.get(), output_.get(), output_.get(),
        wishes.get(), kMostCandidates, candidates_.data(), &found);
    if (code != kNotSupported) check_lt(code, "choosing an algorithm");
    candidates_.resize(code == 0 ? found : 0);
    std::erase_if(candidates_, [](const Candidate& each) { return each.state != 0; });
    if (candidates_.empty())
      throw Unsupported("cuBLASLt has no algorithm for it on this card{}",
                        order % 16 != 0 ? "; try an order that 16 divides" : "");
  }

  GemmSetting setting_;
  const CublasLt& api_;
  Types types_;
  Memory workspace_;
  Owned library_;
  Owned operation_;
  Owned input_;
  Owned output_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::unique_ptr<VendorGemm> make_gemm(GemmSetting setting, Precision precision, unsigned order) {
  const Types& types = kTypes.at(static_cast<size_t>(precision));
  const int capability = setting.device.facts.capability;
  if (capability < types.least_capability) {
    throw Unsupported("it needs compute capability {:.1f}, and the card has {:.1f}",
                      types.least_capability / 10.0, capability / 10.0);
  }
  return std::make_unique<LtGemm>(std::move(setting), types, order);
}

}  // namespace wattmark::gpu::cuda

// Our own declarations of CUDA, against NVIDIA's headers and the exports of its libraries.

#include "device/cuda_api.hpp"

#include <cublasLt.h>
#include <cuda.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include "support/locations.hpp"

namespace wattmark::gpu::cuda {
namespace {

/// We give every handle as void*, and every enumeration as int.
template <class Ours, class Theirs>
constexpr bool is_alike() {
  if constexpr (std::is_same_v<Ours, Theirs>) {
    return true;
  } else if constexpr (std::is_same_v<Ours, Handle>) {
    return std::is_pointer_v<Theirs> && std::is_class_v<std::remove_pointer_t<Theirs>>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return is_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else if constexpr (std::is_enum_v<Theirs>) {
    return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
  } else {
    return std::is_class_v<Ours> && std::is_class_v<Theirs> && sizeof(Ours) == sizeof(Theirs) &&
           alignof(Ours) == alignof(Theirs);
  }
}

template <class... Ours, class Result, class... Theirs>
constexpr bool is_alike(Code (*)(Ours...), Result (*)(Theirs...)) {
  return is_alike<Code, Result>() && (is_alike<Ours, Theirs>() && ...);
}

TEST(CudaDeclarations, HaveTheHeadersSignaturesConstantsAndLayouts) {
#define CHECK_FUNCTION(name, ...)                                   \
  EXPECT_TRUE(is_alike(static_cast<Code (*)(__VA_ARGS__)>(nullptr), \
                       static_cast<decltype(&::name)>(nullptr)))    \
      << #name;  // NOLINT(bugprone-macro-parentheses)
  WATTMARK_DRIVER_FUNCTIONS(CHECK_FUNCTION)
  WATTMARK_NVRTC_FUNCTIONS(CHECK_FUNCTION)
  WATTMARK_CUBLASLT_FUNCTIONS(CHECK_FUNCTION)
#define CHECK_CONSTANT(ours, theirs, value) \
  EXPECT_EQ(ours, static_cast<long long>(theirs)) << #theirs;
  WATTMARK_CUDA_CONSTANTS(CHECK_CONSTANT)
  EXPECT_EQ(offsetof(Candidate, workspace),
            offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize));
  EXPECT_EQ(offsetof(Candidate, state), offsetof(cublasLtMatmulHeuristicResult_t, state));
}

TEST(CudaDeclarations, AreAllExportedByTheRealLibraries) {
  const std::string stubs = test::cuda_folder() + "/lib/stubs/";
  EXPECT_EQ(Driver(stubs + "libcuda.so").failure, "");
  EXPECT_EQ(Nvrtc(stubs + "libnvrtc.so").failure, "");
  EXPECT_EQ(CublasLt(stubs + "libcublasLt.so").failure, "");
}

}  // namespace
}  // namespace wattmark::gpu::cuda

// The real kernels, on PoCL, under Oclgrind and through NVRTC. Each benchmark checks its own answer
// against the host's, so an exit status of 0 is a right answer.

#include "benchmarks/flagger.hpp"
#include "benchmarks/product.hpp"
#include "benchmarks/spectra.hpp"
#include "device/cuda_libraries.hpp"
#include "support/gpu_sandbox.hpp"

namespace wattmark::test {
namespace {

using Pocl = GpuSandbox;

TEST_F(Pocl, ProductsAreRightAtSizesThatFitNoTile) {
  for (const char* shape : {"", "--gpu-shape"}) {
    for (const int order : {1, 131, 144}) {
      const Result result = gpu(strf("gemm --device cpu --time 0 --order {} {}", order, shape));
      EXPECT_LT(result.value("fp32_error"), 5e-7);
      EXPECT_GT(result.value("fp32_error"), 1e-9);
      EXPECT_LT(result.value("fp64_error"), 1e-15);
      EXPECT_EQ(result.value("flops"), result.value("fp32_flops"));
      EXPECT_THAT(result.text("/absent/bf16_flops"), HasSubstr("needs cuBLASLt"));
      EXPECT_EQ(result.text("/parameters/kernel"), "portable");
    }
  }
}

TEST_F(Pocl, TheOtherKernelsAreRightInBothShapes) {
  for (const char* shape : {"", "--gpu-shape"}) {
    for (const char* arguments : {"peak --items 301 --rounds 9", "memory --buffer 1000012",
                                  "transfer --buffer 100004", "rfi --images 61,333,19"})
      EXPECT_EQ(gpu(strf("{} --device cpu --time 0 {}", arguments, shape)).text("/status"), "ok");
  }
}

TEST_F(Pocl, FlagsAreRightWhereverALineEndsAmongTheSamplesLoadedAhead) {
  for (const char* shape : {"", "--gpu-shape"}) {
    for (const char* images : {"1,1,1", "2,7,2", "8,9,5", "15,16,4", "17,258,4"})
      gpu(strf("rfi --device cpu --time 0 --images {} {}", images, shape));
  }
}

TEST_F(Pocl, BenchRunsThemOnTheCpuOnlyIfAskedAndSaysSo) {
  const Result skipped = json("wattmark bench gpu-peak gpu-burn");
  EXPECT_EQ(skipped.text("/runs/1/status"), "skipped");
  EXPECT_THAT(skipped.text("/runs/1/warnings/0/message"), HasSubstr("--set device=cpu"));
  expect_refusal("wattmark-gpu peak --backend opencl", 3, "no GPU can be used");

  sh("wattmark bench gpu-rfi gpu-burn --out r --quick --repeat 1 --set device=cpu --set order=200");
  const Result rfi = show("r/gpu-rfi");
  EXPECT_THAT(rfi.message("cpu_device"), HasSubstr("says nothing of any GPU"));
  EXPECT_GT(rfi.value("interference_found"), 90);
  EXPECT_LT(rfi.value("clean_flagged"), 2);
  ASSERT_EQ(rfi.text("/phases/1/name"), "flagging");
  EXPECT_DOUBLE_EQ(rfi.value("energy_per_sample"),
                   rfi.number("/phases/1/metrics/energy/value") /
                       rfi.number("/phases/1/metrics/wall_time/value") /
                       rfi.value("samples_per_second"));
  const Result burn = show("r/gpu-burn");
  EXPECT_EQ(burn.value("wrong_values"), 0);
  EXPECT_GT(burn.value("products_checked"), 1);
  EXPECT_TRUE(burn.has("/metrics/speed_fall"));
}

TEST_F(Pocl, BadUsageIsRefused) {
  expect_refusal("wattmark-gpu gemm --precisions fp7", 2, "'fp7' is not one of");
  expect_refusal("wattmark-gpu memory --buffer lots", 2, "not a size");
  EXPECT_THAT(gpu("gemm --device cpu --precisions fp8", 1).message("benchmark_failed"),
              HasSubstr("nothing could be measured"));
}

TEST(GpuSizes, AnOrderSuitsTheCardsSpeedAndMemory) {
  using gpu::Precision;
  EXPECT_EQ(gpu::order_for(Seconds(1e-5), size_t{20} << 30, Precision::fp64), 8192);
  EXPECT_EQ(gpu::order_for(Seconds(0.01), size_t{20} << 30, Precision::fp64), 2048);
  EXPECT_EQ(gpu::order_for(Seconds(1e-5), size_t{100} << 20, Precision::fp32), 4096);
}

TEST(GpuSizes, ABatchOfSpectraFillsTheCardsThreadsWithinItsMemory) {
  const gpu::DeviceFacts h100{.units = 132, .threads_per_unit = 2048};
  const size_t plenty = size_t{20} << 30;
  EXPECT_EQ(gpu::images_for(h100, plenty, 256, 4001), 1056);
  EXPECT_EQ(gpu::images_for(h100, plenty, 4001, 256), 1056);
  EXPECT_EQ(gpu::images_for({.units = 142, .threads_per_unit = 1536}, plenty, 256, 4001), 832);
  // An image has 4.1 MB, and 2^31 samples are 262 of the last size.
  EXPECT_EQ(gpu::images_for(h100, 1'000'000'000, 256, 4001), 224);
  EXPECT_EQ(gpu::images_for(h100, 50'000'000, 256, 4001), 12);
  EXPECT_EQ(gpu::images_for(h100, plenty, 256, 32000), 256);
}

TEST(Spectra, TheNoiseScaleLowersTheTopTenth) {
  std::vector<float> samples(20, -2);
  samples[3] = 1000;
  samples[9] = 2;
  EXPECT_FLOAT_EQ(gpu::noise_scale(samples), 1.0541F * std::sqrt(2.0F));
}

class Oclgrind : public GpuSandbox {
 protected:
  std::string complaints_of(const std::string& program, const std::string& arguments) {
    // Each process would start a log file afresh, so they write to their standard error.
    const Finished finished =
        sh(strf("oclgrind --data-races --uniform-writes --check-api {} {} --device cpu --time 0",
                program, arguments));
    EXPECT_THAT(finished.output, HasSubstr("Oclgrind Simulator"));
    return finished.errors;
  }
};

TEST_F(Oclgrind, FindsNothingInTheShapesForACpu) {
  for (const std::string& arguments : small_benchmarks())
    EXPECT_EQ(complaints_of("wattmark-gpu", arguments + " --width 4"), "") << arguments;
}

TEST_F(Oclgrind, FindsNothingInTheShapesForAGpu) {
  for (const std::string& arguments : small_benchmarks())
    EXPECT_EQ(complaints_of("wattmark-gpu", arguments + " --gpu-shape"), "") << arguments;
}

TEST_F(Oclgrind, FindsAPlantedRace) {
  sh("LC_ALL=C sed 's|BARRIER();  // No item|         ;  // No item|' $(command -v wattmark-gpu) > "
     "racy; chmod +x racy");
  EXPECT_THAT(complaints_of("./racy", "gemm --order 19 --precisions fp32 --gpu-shape"),
              HasSubstr("data race"));
}

class CudaKernels : public GpuSandbox {
 protected:
  void expect_all_to_compile_for(const std::vector<int>& capabilities) {
    std::filesystem::create_directory(path("sources"));
    use_cuda("keep=sources");
    for (const std::string& arguments : small_benchmarks()) gpu(arguments + " --time 0");
    gpu("gemm --order 16 --time 0");
    const gpu::cuda::Nvrtc nvrtc(cuda_folder() + "/lib/libnvrtc.so.12");
    ASSERT_EQ(nvrtc.failure, "");
    std::string all;
    for (const std::string& name : names_in(path("sources"))) {
      const std::string source = read("sources/" + name);
      for (const int capability : capabilities)
        EXPECT_EQ(gpu::cuda::compile(nvrtc, source, capability).substr(1, 3), "ELF");
      all += source;
    }
    for (const std::string& file : names_in(source_folder() + "/gpu/kernels"))
      EXPECT_THAT(all, HasSubstr(strf("\"{}\"", file)));
  }
};
using SlowKernels = CudaKernels;

TEST_F(CudaKernels, CompileWithNvrtc12ForTheOldestAndTheNewestCard) {
  expect_all_to_compile_for({70, 90});
}

TEST_F(SlowKernels, CompileWithNvrtc12ForTheCardsInBetween) {
  expect_all_to_compile_for({75, 80, 86});
}

using Aoflagger = GpuSandbox;

TEST_F(Aoflagger, SetsExactlyTheSameFlagsAtAPinnedScale) {
  for (const char* size : {"61 333", "256 4001"}) {
    const Result counts(sh(strf("aoflagger_reference compare {}", size)).output);
    EXPECT_GT(counts.number("/flagged"), 500);
    for (const char* ours : {"/cpu_shape", "/gpu_shape", "/host"})
      EXPECT_EQ(counts.number(ours), 0) << size << ours;
  }
}

}  // namespace
}  // namespace wattmark::test

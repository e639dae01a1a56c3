// Which devices wattmark-gpu runs on, and what it says of those that it cannot use.

#include "support/gpu_sandbox.hpp"

namespace wattmark::test {
namespace {

class CudaDiscovery : public CudaSandbox {
 protected:
  static inline const std::string kSlice = "MIG-c0ffee01-1111-5222-8333-444444444444";
  static inline const std::string kOtherSlice = "MIG-decade01-5555-5666-8777-888888888888";
  static inline const std::string kSmall = "memory --time 0 --buffer 64";
};

TEST_F(CudaDiscovery, ACardThatNvmlListsAndCudaLacksFailsTheBurn) {
  use_cuda("gpus=1 memory=1");
  const Result result = bench("gpu-burn", "--set order=48", "gpus=2", 1);
  EXPECT_EQ(result.text("/status"), "failed");
  const std::string message = result.message("benchmark_failed");
  EXPECT_THAT(message, HasSubstr("GPU 1 (" + kSecond));
  EXPECT_THAT(message, HasSubstr("CUDA: it lists 1 GPU, and not this one"));
  EXPECT_THAT(message, Not(HasSubstr(kFirst)));
  EXPECT_FALSE(result.has("/metrics/flops"));
  EXPECT_EQ(bench("gpu-burn", "--set order=48 --set time=1 --gpus 0", "gpus=2").text("/status"),
            "ok");
}

TEST_F(CudaDiscovery, EveryBenchmarkFailsWithoutACardThatWasAskedFor) {
  for (const std::string& arguments : small_benchmarks()) {
    EXPECT_THAT(failure_of("", arguments + " --only 0000:01:00.0,0000:02:00.0"),
                HasSubstr("GPU 0000:02:00.0 cannot be used"));
  }
  EXPECT_THAT(failure_of("", "peak --only " + kSecond), HasSubstr(kSecond + " cannot be used"));
}

TEST_F(CudaDiscovery, ACardThatCudaCannotUseFailsOnlyIfItWasAskedFor) {
  for (const auto& [fault, reason] :
       {std::pair("volta", "libnvrtc.so.12 is not installed"), {"silent", "CUDA error 999"}}) {
    use_cuda(strf("gpus=2 on=1 fault={}", fault), {"libnvrtc.so.13"});
    const std::string failure =
        gpu(kSmall + " --only 0000:01:00.0,0000:02:00.0", 1).message("benchmark_failed");
    EXPECT_THAT(failure, HasSubstr("GPU 0000:02:00.0 cannot be used"));
    EXPECT_THAT(failure, HasSubstr(reason));
    EXPECT_EQ(gpu(kSmall + " --only 0000:01:00.0").text("/status"), "ok");
    const std::string warning = gpu(kSmall).message("gpu_left_out");
    EXPECT_THAT(warning, HasSubstr(kSecond));
    EXPECT_THAT(warning, HasSubstr(reason));
  }
}

TEST_F(CudaDiscovery, ADriverThatWillNotStartFailsTheBenchmarkRatherThanSkipsIt) {
  use_cuda("gpus=2 init=802");
  const std::string message = bench("gpu-burn", "", "gpus=2", 1).message("benchmark_failed");
  for (const std::string& part : {kFirst, kSecond, std::string("Fabric Manager")})
    EXPECT_THAT(message, HasSubstr(part));
}

TEST_F(CudaDiscovery, EachErrorOfTheDriverHasItsOwnRemedy) {
  for (const auto& [code, remedy] : {std::pair(3, "/dev/nvidia-uvm"),
                                     {34, "stubs folder"},
                                     {35, "Upgrade it"},
                                     {100, "CUDA_VISIBLE_DEVICES"},
                                     {802, "nvidia-fabricmanager"},
                                     {803, "kernel module"},
                                     {804, "forward compatibility"},
                                     {805, "MPS"},
                                     {999, "nvidia_uvm"},
                                     {600, "Xid"}}) {
    use_cuda(strf("init={}", code));
    const Finished finished = sh("wattmark-gpu devices --backend cuda");
    EXPECT_EQ(finished.status, 3);
    EXPECT_THAT(finished.errors, HasSubstr(strf("(CUDA error {})", code)));
    EXPECT_THAT(finished.errors, HasSubstr(remedy));
    EXPECT_THAT(finished.errors, Not(HasSubstr("NVRTC")));
  }
  EXPECT_THAT(failure_of("open=46", kSmall), HasSubstr("compute mode"));
  use_cuda("", {});
  expect_refusal("wattmark-gpu devices --backend cuda", 3, "Install NVRTC");
}

TEST_F(CudaDiscovery, ASliceIsFoundByItsOwnUuidAndItsFiguresAreItsCards) {
  environment["CUDA_VISIBLE_DEVICES"] = kSlice + ',' + kOtherSlice;
  use_cuda("multiprocessors=16");
  const Result result = gpu(kSmall + " --only " + kSlice);
  ASSERT_EQ(result.size("/gpus"), 1);
  EXPECT_EQ(result.text("/gpus/0/uuid"), kSecond);
  EXPECT_EQ(result.number("/gpus/0/metrics/multiprocessors/value"), 16);
  EXPECT_EQ(Result(read("gpu.json")).text("/devices/0/slice"), kSlice);

  const Result both = gpu(kSmall);
  EXPECT_DOUBLE_EQ(both.value(kSlice + ".bandwidth") + both.value(kOtherSlice + ".bandwidth"),
                   both.value("bandwidth"));

  environment["CUDA_VISIBLE_DEVICES"] = kOtherSlice;
  EXPECT_THAT(failure_of("", kSmall + " --only " + kSlice), HasSubstr(kSlice + " cannot be used"));
  gpu(strf("{} --only MIG-{}/1/0", kSmall, kSecond));
}

TEST_F(CudaDiscovery, ABurnsWorkerDoesNotMoveToAnotherCardWhenItsOwnHasDroppedOut) {
  use_cuda("gpus=1 memory=1");
  const std::string worker = "echo 0 | wattmark-gpu burn --order 48 --precisions fp16 --worker ";
  EXPECT_EQ(sh(worker + kSecond).output, "error the device has gone\n");
  EXPECT_THAT(sh(worker + kFirst).output, HasSubstr("checked "));
}

}  // namespace
}  // namespace wattmark::test

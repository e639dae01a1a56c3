// The CUDA host layer, through the stand-in libraries.

#include "support/gpu_sandbox.hpp"
#include "support/records.hpp"

namespace wattmark::test {
namespace {

using Cuda = CudaSandbox;

TEST_F(Cuda, EachPrecisionHasItsErrorAndItsFastestAlgorithm) {
  use_cuda("clock=steps");
  const Result result = gpu("gemm --order 48 --time 0");
  // Rounding each input, and for the 16-bit types the result too, to so many bits.
  for (const auto& [precision, bits] : {std::pair("fp64", 53),
                                        {"fp32", 24},
                                        {"tf32", 11},
                                        {"fp16", 11},
                                        {"bf16", 8},
                                        {"fp8", 4},
                                        {"int8", 7}}) {
    const double error = result.value(strf("{}_error", precision));
    EXPECT_GT(error, std::ldexp(0.3, -bits)) << precision;
    EXPECT_LT(error, std::ldexp(bits == 53 ? 4 : 1, -bits)) << precision;
    EXPECT_EQ(result.value(strf("{}_tensor_cores", precision)), bits == 24 ? 0 : 1) << precision;
  }
  EXPECT_EQ(result.text("/parameters/kernel"), "cublaslt");
}

TEST_F(Cuda, OnlyFp8AccumulatesFastAndTheResultSaysSo) {
  use_cuda("memory=1 log=calls");
  for (const char* arguments : {"gemm --precisions fp8,bf16", "burn --precisions fp8"}) {
    const Result result = gpu(strf("{} --order 48 --time 0", arguments));
    EXPECT_EQ(result.text("/parameters/fp8_accumulation"), "fast");
  }
  EXPECT_THAT(calls("fast fp8"), Not(IsEmpty()));
  EXPECT_THAT(calls("full fp8"), IsEmpty());
  EXPECT_THAT(calls("fast other"), IsEmpty());
  use_cuda("capability=80");
  EXPECT_FALSE(
      gpu("gemm --order 48 --time 0 --precisions fp8,bf16").has("/parameters/fp8_accumulation"));
}

TEST_F(Cuda, WhatACardOrItsLibrariesLackIsSkippedWithTheReason) {
  use_cuda("capability=70");
  const Result volta = gpu("gemm --order 48 --time 0");
  EXPECT_TRUE(volta.has("/metrics/fp16_flops"));
  EXPECT_THAT(volta.text("/absent/bf16_flops"),
              HasSubstr("needs compute capability 8.0, and the card has 7.0"));
  use_cuda("");
  EXPECT_THAT(gpu("gemm --order 19 --time 0 --precisions fp32,fp8").text("/absent/fp8_flops"),
              HasSubstr("16 divides"));
  use_cuda("", {"libnvrtc.so.13"});
  const Result portable = gpu("gemm --order 19 --time 0");
  EXPECT_THAT(portable.text("/absent/fp16_flops"), HasSubstr("libcublasLt.so.12 is not installed"));
  EXPECT_THAT(portable.message("portable_kernel"), HasSubstr("no peak figure"));
}

TEST_F(Cuda, AV100OrAnOlderDriverIsNeverGivenVersion13) {
  for (const char* settings : {"capability=70", "driver=12040"}) {
    use_cuda(settings, {"libnvrtc.so.13"});
    expect_refusal("wattmark-gpu peak", 3, "libnvrtc.so.12 is not installed");
  }
  EXPECT_EQ(bench("gpu-peak", "", "gpus=1").text("/status"), "skipped");
  EXPECT_THAT(printed, HasSubstr("libnvrtc.so.12 is not installed"));
  sh(strf("ln -sf '{}/lib/stubs/libcuda.so' lib/libcuda.so.1", cuda_folder()));
  expect_refusal("wattmark-gpu peak", 3, "CUDA error 34");
}

TEST_F(Cuda, RunningOutOfMemoryAFailedLaunchAndALostDeviceGiveNoSpeed) {
  EXPECT_THAT(failure_of("fault=oom after=2", "memory --time 0"), HasSubstr("out of memory"));
  EXPECT_THAT(failure_of("fault=launch", "peak --time 0 --items 9"),
              HasSubstr("launching peak failed"));
  const std::string lost =
      failure_of("gpus=2 on=1 fault=lost after=20", "gemm --order 48 --time 0");
  EXPECT_THAT(lost, HasSubstr(kSecond + "): in fp32"));
  EXPECT_THAT(lost, Not(HasSubstr(kFirst)));
}

TEST_F(Cuda, ADeviceThatDoesNoWorkFailsEveryBenchmark) {
  for (const std::string& arguments : small_benchmarks())
    EXPECT_THAT(failure_of("fault=idle", arguments + " --time 0"),
                ::testing::ContainsRegex("a wrong answer|did no work"))
        << arguments;
  // Its warm-up was right, and what was timed never ran.
  EXPECT_THAT(failure_of("fault=skip after=13", "gemm --order 48 --precisions bf16 --time 0"),
              HasSubstr("is nan"));
  // The samples miss this element, and the check of every row does not.
  EXPECT_THAT(failure_of("fault=nan", "gemm --order 96 --precisions fp32 --time 0"),
              HasSubstr("row 0 of the product"));
}

TEST_F(Cuda, OneFlippedBitOneNanAndNoWorkEachFailTheBurn) {
  for (const auto& [fault, message] : {std::pair("flip after=20", "1 wrong value"),
                                       {"nan after=20", "1 wrong value"},
                                       {"nan", "a wrong answer"},
                                       {"skip after=20", "wrong values"},
                                       {"idle after=20", "did no work"}}) {
    use_cuda(strf("gpus=2 memory=1 clock=steps on=1 fault={}", fault));
    const Result result = bench("gpu-burn", "--set order=48 --set time=1", "gpus=2", 1);
    EXPECT_THAT(result.message("benchmark_failed"), HasSubstr(message)) << fault;
    EXPECT_THAT(result.message("benchmark_failed"), HasSubstr(kSecond));
    EXPECT_FALSE(result.has("/metrics/flops"));
    EXPECT_EQ(result.number("/gpus/0/metrics/wrong_values/value"), 0);
    if (message == std::string_view("1 wrong value")) {
      EXPECT_EQ(result.number("/gpus/1/metrics/wrong_values/value"), 1);
    }
  }
}

TEST_F(Cuda, ABurnCountsItsCrashesAndLeavesNoProcess) {
  // By the stand-in's clock a batch has 100 products, so a worker crashes however late it starts.
  use_cuda("memory=1 clock=steps fault=crash after=20");
  const Result result = gpu("burn --order 48 --time 2", 1);
  EXPECT_GE(result.value("crashes"), 2);
  EXPECT_EQ(result.value("crashes_per_hour"), result.value("crashes") * 1800);
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(Cuda, AGoodBurnFillsMostOfTheMemoryAndTimesItsThrottling) {
  use_cuda("memory=1");
  const Result result = bench("gpu-burn", "--set order=48 --set time=2", "gpus=1 heat_at=0");
  EXPECT_GT(result.value("memory_tested"), 0.85 * (1 << 20));
  EXPECT_EQ(result.text("/parameters/precision"), "fp16");
  EXPECT_LT(result.value("time_until_throttled"), 1);
  EXPECT_EQ(bench("gpu-burn", "--set order=48 --set time=1", "gpus=1")
                .text("/absent/time_until_throttled"),
            "it never was");
}

TEST_F(Cuda, FiguresGoToTheirCardsByUuidBesideThePeakAndThePower) {
  use_cuda("gpus=2 multiprocessors=132");
  const Result result =
      bench("gpu-gemm", "--set order=48 --set precisions=fp32,fp8 --set phase_time=1", "gpus=2");
  const Result own(read("r/gpu-gemm/stdout.log"));
  ASSERT_EQ(own.text("/devices/0/uuid"), kSecond);
  const auto of = [&](int gpu, const char* name) {
    return result.number(strf("/gpus/{}/metrics/{}/value", gpu, name));
  };
  EXPECT_EQ(of(1, "flops"), own.number("/devices/0/metrics/0/value"));
  EXPECT_DOUBLE_EQ(result.value("fp8_flops"), of(0, "fp8_flops") + of(1, "fp8_flops"));
  // The stand-in is an H100 SXM at 100 W, whose published peaks are 66.9 and 1979 TFLOP/s.
  EXPECT_NEAR(of(0, "fp32_flops") / of(0, "fp32_share_of_peak") * 100, 66.9e12, 0.1e12);
  EXPECT_NEAR(of(0, "fp8_flops") / of(0, "fp8_share_of_peak") * 100, 1979e12, 1e12);
  EXPECT_DOUBLE_EQ(of(0, "fp32_peak"), 16896 * 2 * of(0, "gpu_clock_mean"));
  const std::string fp8 = phase_named(result, "fp8");
  EXPECT_NEAR(of(0, "fp8_flops") / of(0, "fp8_flops_per_watt"), 100,
              gpu_uncertainty(result, fp8) / result.number(fp8 + "/metrics/wall_time/value"));
  EXPECT_THAT(printed, ::testing::ContainsRegex("fp8 .*FLOP/s .*FLOP/s/W .*% .* yes +[0-9.]+e-02"));
  EXPECT_EQ(
      bench("gpu-gemm", "--set order=48 --set precisions=fp32 --gpus 1", "gpus=2").size("/gpus"),
      1);
  EXPECT_EQ(Result(read("r/gpu-gemm/stdout.log")).size("/devices"), 1);
}

TEST_F(Cuda, EachCardHasCudasCountOfItsMultiprocessors) {
  use_cuda("multiprocessors=14");
  const Result result = bench("gpu-memory", "--set phase_time=0 --set buffer=64", "gpus=1");
  EXPECT_EQ(result.number("/gpus/0/metrics/multiprocessors/value"), 14);
}

TEST_F(Cuda, BandwidthsStandBesideTheMemorysAndTheLinksRates) {
  use_cuda("gpus=2");
  const Result memory = gpu("memory --time 0");
  EXPECT_EQ(memory.value("theoretical_bandwidth"), 2 * 3352.32e9);
  EXPECT_NEAR(memory.value("buffer_size"), 4 << 20, 1024);
  const Result transfer = bench("gpu-transfer", "--set phase_time=0.05 --set buffer=64", "gpus=2");
  for (const char* name : {"to_host_pageable_bandwidth", "both_ways_bandwidth", "peer_bandwidth"})
    EXPECT_GT(transfer.value(name), 0);
  EXPECT_EQ(transfer.number(strf("/gpus/0/metrics/bandwidth_to_{}_is_direct/value", kSecond)), 1);
  EXPECT_NEAR(transfer.value("link_bandwidth"), 31.5e9, 0.02e9);
}

}  // namespace
}  // namespace wattmark::test

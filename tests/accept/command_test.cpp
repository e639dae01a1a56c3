// `accept` and `bench --expect`, as their users run them.
#include "support/gpu_sandbox.hpp"

namespace wattmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

class AcceptCommand : public Sandbox {
 protected:
  AcceptCommand() {
    write("steady.yaml",
          "name: steady\ncommand: [cat, rate]\nmetrics: {rate: {unit: B/s, better: higher, regex: "
          "'(\\d+)'}}\n");
    write("rate", "2000000000\n");
  }
};

TEST_F(AcceptCommand, BenchEndsWithItAndTheSetRemembersItsLimits) {
  write("e.yaml", "gpu_count: 0\nlimits:\n  steady/rate: {min: 2 GB/s}\n");
  const Result passed = json("wattmark bench steady.yaml --quick --expect e.yaml --out good");
  EXPECT_EQ(passed.text("/verdict"), "pass");
  EXPECT_EQ(passed.text("/runs/0/name"), "steady");
  write("rate", "1999000000\n");
  const Finished failed = sh(
      "wattmark bench steady.yaml --expect e.yaml --out bad; status=$?; rm e.yaml; exit $status");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.output,
              ContainsRegex("Benchmark.*fail: steady/rate is below 2 GB/s on .* .1.999 GB/s."));

  const Result again = json("wattmark accept bad", 1);
  EXPECT_EQ(again.text("/checks/1/host"), show("bad/steady").text("/host/name"));
  EXPECT_EQ(again.text("/checks/1/benchmark") + '/' + again.text("/checks/1/metric"),
            "steady/rate");
  EXPECT_EQ(again.number("/checks/1/value"), 1.999e9);
  EXPECT_EQ(again.number("/checks/1/min"), 2e9);
  EXPECT_EQ(again.text("/checks/1/verdict"), "fail");
  EXPECT_EQ(again.text("/checks/1/basis"), "bad/@expect.yaml:3");
  EXPECT_THAT(sh("wattmark report good --output r.md; cat r.md").output,
              AllOf(HasSubstr("from --quick"), HasSubstr("For the vendor")));
  EXPECT_EQ(sh("wattmark accept good/steady").status, 3) << "a run by itself has no limits";
}

TEST_F(AcceptCommand, AMistakeInTheFileNamesItsLineBeforeAnythingRuns) {
  sh("wattmark bench steady.yaml --repeat 1 --out s");
  for (const auto& [lines, cause] : Named<std::string>{
           {"  cpu/event_per_second: {min: 1}",
            "e.yaml:3: cpu has no metric 'event_per_second'. Did you mean 'events_per_second'?"},
           {"  gpu-gem/flops: {min: 1}",
            "e.yaml:3: unknown benchmark 'gpu-gem'. Did you mean 'gpu-gemm'?"},
           {"  gpu_temprature_max: {max: 83}", "e.yaml:3: unknown metric"},
           {"  network/bitrate:\n    min: 90 GB/s",
            "e.yaml:4: network/bitrate: 'GB/s' is the wrong unit: this is in bit/s"},
           {"  gpu_temperature_max: {max: 83 W}",
            "e.yaml:3: gpu_temperature_max: 'W' is the wrong unit"},
           {"  steady/rate: {min: 1,300}", "a comma ends the value"},
           {"  steady/rate: {least: 1}", "e.yaml:3: limits.steady/rate.least: it takes min or max"},
           {"  steady/rate: 5", "a limit is a line such as"},
           {"  steady/rate: {min: 2, max: 1}", "its min is above its max"},
           {"  steady/rate: {min: 2}\n  steady/rate: {min: 3}",
            "e.yaml:4: limits.steady/rate.min: it is given on line 3 too"},
           {"steady/rate: {min: 2}", "e.yaml:2: limits: it has no limits, indented"}}) {
    write("e.yaml", "nodes: 1\nlimits:\n" + lines + '\n');
    expect_refusal("wattmark accept s --expect e.yaml", 2, cause);
    expect_refusal("wattmark bench steady.yaml --expect e.yaml --out t", 2, cause);
    EXPECT_FALSE(exists("t"));
  }
  // A job may write more metrics than its manifest names, so only its results can show this one.
  write("e.yaml", "limits:\n  steady/rates: {min: 1}\n");
  expect_refusal("wattmark accept s --expect e.yaml", 2, "e.yaml:2: steady has no metric 'rates'");
}

TEST_F(AcceptCommand, ABenchmarkThatHasALimitJoinsTheStandardSuite) {
  write("e.yaml", "limits:\n  memory/bandwidth: {min: 300 GB/s}\n");
  EXPECT_THAT(sh("wattmark bench --dry-run --expect e.yaml").output,
              AllOf(HasSubstr("# cpu"), HasSubstr("# memory")));
}

TEST_F(AcceptCommand, AnImportedResultIsMatchedByItsKindOrItsName) {
  write("ib.log",
        " RDMA_Write BW Test\n #bytes  #iterations  BW peak[Gb/sec]  BW average[Gb/sec]  "
        "MsgRate[Mpps]\n 65536 9 0 385.1 0.7\n");
  sh("wattmark import ib.log --name rack4 --host n1 --out r");
  for (const auto& [key, status] : Named<int>{{"rdma", 0}, {"rack4", 0}, {"network", 3}}) {
    write("e.yaml", "limits:\n  " + key + "/bitrate: {min: 380 Gbit/s}\n");
    EXPECT_EQ(sh("wattmark accept r --expect e.yaml").status, status) << key;
  }
  write("e.yaml", "gpu_count: 0\nlimits:\n  rdma/bitrate: {min: 380 Gbit/s}\n");
  EXPECT_EQ(json("wattmark accept ib.log --expect e.yaml", 3).text("/checks/1/verdict"), "pass");
}

TEST_F(AcceptCommand, AnEstimateOfEnergyIsNotAMeasurement) {
  write("e.yaml", "limits: {energy: {max: 1 MJ}, wall_time: {max: 1 h}}\n");
  run("-- true");
  const Result result = json("wattmark accept r --expect e.yaml", 3);
  EXPECT_THAT(result.text("/checks/0/reason"), HasSubstr("estimate"));
  EXPECT_EQ(result.text("/checks/1/verdict"), "pass");
}

TEST_F(AcceptCommand, LimitsAreWrittenFromAGoodNodeWithAMarginAndDoctorTakesTheSameFile) {
  sh("wattmark bench steady.yaml --out good; wattmark accept good --write-expect e.yaml --margin "
     "5%");
  EXPECT_THAT(read("e.yaml"),
              AllOf(HasSubstr("gpu_count: 0\n"), HasSubstr("  steady/rate: {min: 1.9 GB/s}\n")));
  EXPECT_EQ(sh("wattmark accept good --expect e.yaml").status, 0);
  EXPECT_EQ(sh("wattmark doctor --expect e.yaml --checks expect").status, 0);
  write("rate", "1890000000\n");
  EXPECT_EQ(sh("wattmark bench steady.yaml --expect e.yaml").status, 1);
  expect_refusal("wattmark doctor --write-expect e.yaml", 2, "holds limits");
  expect_refusal("wattmark accept good --write-expect e.yaml", 2, "e.yaml exists");
}

TEST_F(AcceptCommand, AUsersOwnTableReplacesTheBuiltInOneAndNeverChangesBenchsStatus) {
  write("t.yaml", "dated: 2031-05\nany:\n  steady/rate: {peak: 10 GB/s, share: 80%}\n");
  const Finished finished = sh("wattmark bench steady.yaml --typical t.yaml --out s");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.output,
              AllOf(HasSubstr("8.00 GB/s (low)"), HasSubstr("20% of its peak of 10.0 GB/s"),
                    HasSubstr("t.yaml of 2031-05")));
  EXPECT_EQ(show("s --typical t.yaml").number("/typical/0/expected"), 8e9);
  EXPECT_EQ(sh("WATTMARK_TYPICAL=t.yaml wattmark accept s").status, 1);
  write("t.yaml", "dated: 2031-05\nany:\n  steady/rate: {peak: 10 GB/s, shar: 80%}\n");
  expect_refusal("wattmark bench steady.yaml --typical t.yaml", 2, "t.yaml:3");
}

using CudaAccept = CudaSandbox;

TEST_F(CudaAccept, TheBuiltInTableMeetsEachGpuBenchmarksOwnMetrics) {
  use_gpus("gpus=2 max_generation=5");
  use_cuda("gpus=2");
  const Finished finished =
      sh("wattmark bench gpu-gemm gpu-memory gpu-transfer --repeat 1 --set phase_time=0.05 "
         "--set order=64 --set buffer=1M --out s");
  ASSERT_EQ(finished.status, 0) << finished.output;
  const Result set = show("s");
  Named<double> peaks;
  for (size_t i = 0; i < set.size("/typical"); ++i) {
    const auto at = [&](const char* key) { return strf("/typical/{}/{}", i, key); };
    assign(peaks, set.text(at("benchmark")) + '/' + set.text(at("metric")), set.number(at("peak")));
  }
  EXPECT_THAT(peaks,
              AllOf(Contains(std::pair<std::string, double>("gpu-gemm/bf16_flops", 989e12)),
                    Contains(std::pair<std::string, double>("gpu-memory/bandwidth", 3350e9))));
  ASSERT_NE(find(peaks, "gpu-transfer/bandwidth"), nullptr);
  EXPECT_NEAR(*find(peaks, "gpu-transfer/bandwidth"), 63e9, 0.1e9) << "PCIe 5 x16";
  EXPECT_NEAR(*find(peaks, "gpu-gemm/fp32_flops"), 128 * 2 * 1.98e9, 1) << "one multiprocessor";
  EXPECT_THAT(
      finished.output,
      ContainsRegex(
          "Expected.*bf16_flops .* 1.58 PFLOP/s .low.*low: gpu-gemm: bf16_flops of GPU 0, GPU 1"));

  write("e.yaml", "limits: {gpu-memory/bandwidth: {min: 2.5 TB/s}}\n");
  EXPECT_EQ(json("wattmark accept s --expect e.yaml", 1).text("/checks/1/uuid"), kSecond);
}

}  // namespace
}  // namespace wattmark::test

// The real program against the stand-in NVML.

#include "fakes/load.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

class Nvml : public Sandbox {
 protected:
  /// How right such a load is on a machine that is not busy is in energy_accuracy_test.cpp.
  void expect_bursts_within_uncertainty(const std::string& settings, const std::string& source) {
    use_gpus(strf("watts=60 busy=400 on=0.37 off=0.33 length=4 clock={} {}", path("clock").string(),
                  settings));
    const Result result = run("-- workload load clock 4");
    const fake::Load load{.idle = 60, .busy = 400, .on = 0.37, .off = 0.33, .length = 4};
    // An integral's uncertainty assumes evenly spaced polls, and a counter needs none.
    const double unseen = source == "integrated" ? RawJournal(path("r")).time_unpolled() : 0;
    EXPECT_LT(unseen, 3) << "the power was hardly polled";
    EXPECT_NEAR(result.value("gpu_energy"), 60 * result.value("wall_time") + load.extra_energy(4),
                gpu_uncertainty(result) + (load.busy - load.idle) * unseen);
    EXPECT_EQ(result.source("gpu_energy"), source);
    EXPECT_THAT(result.codes(), IsEmpty());
  }

  /// A count that the driver keeps is placed in time by its row's stamp, which can be this late.
  double stamp_delay(const std::string& function) const {
    return RawJournal(path("r")).longest_stamp_delay(read_nvml_calls(path("calls")), function);
  }
};

TEST_F(Nvml, TheCounterIsWithinItsUncertaintyOnBursts) {
  expect_bursts_within_uncertainty("", "counter");
}
TEST_F(Nvml, TheIntegralIsWithinItsUncertaintyOnBursts) {
  expect_bursts_within_uncertainty("counter=3", "integrated");
}

TEST_F(Nvml, ReportsWhatTheCardDid) {
  use_gpus("watts=250 set_clock=1500");
  const Result result = run("-- sleep 1.5");
  expect_steady_power(result, 250);
  for (const auto& [name, value] :
       std::map<std::string, double>{{"power_max", 250},
                                     {"power_limit", 700},
                                     {"utilization_mean", 90},
                                     {"memory_used_max", 0x1p30 * 10},
                                     {"clock_mean", 1.2e9},
                                     {"memory_clock_mean", 2.619e9},
                                     {"temperature_max", 55},
                                     {"memory_temperature_max", 61},
                                     {"thermal_margin_min", 30},
                                     {"fan_mean", 35},
                                     {"pcie_generation_max", 4},
                                     {"pcie_width_max", 16},
                                     {"pcie_received_mean", 500 * 0x1p20},
                                     {"tensor_activity_mean", 62},
                                     {"throttled_time", 0},
                                     {"ecc_corrected", 0},
                                     {"peak_fp32_rated", 16896 * 2 * 1.98e9},
                                     {"peak_fp32_observed", 16896 * 2 * 1.2e9}}) {
    EXPECT_NEAR(result.number("/gpus/0/metrics/gpu_" + name + "/value"), value, value * 1e-9)
        << name;
  }
  EXPECT_NEAR(result.value("gpu_active_time"), result.value("wall_time"), 1e-3);
  EXPECT_EQ(result.text("/gpus/0/cores_used/0") + result.text("/gpus/0/cores_used/1"),
            "tensorFP32");
  EXPECT_EQ(result.size("/gpus/0/cores_used"), 2U);
  EXPECT_EQ(result.number("/gpus/0/set_clock"), 1.5e9);
  EXPECT_EQ(result.text("/host/driver"), "590.48.01");
  EXPECT_EQ(result.text("/absent/gpu_hotspot_max"), "NVIDIA's driver offers no hotspot reading");
  EXPECT_THAT(result.codes("notes"), Contains("gpu_clocks_set"));
  EXPECT_THAT(result.codes(), IsEmpty());
  EXPECT_DOUBLE_EQ(result.value("energy"), result.value("gpu_energy") + result.value("cpu_energy"));
  EXPECT_EQ(result.source("energy"), "estimated");
}

TEST_F(Nvml, ACounterThatFailsWithAnyCodeGivesWayToPower) {
  for (const int code : {3, 4, 27, 999}) {
    use_gpus(strf("watts=150 counter={}", code));
    const Result result = run("-- sleep 1");
    expect_steady_power(result, 150);
    EXPECT_EQ(result.source("gpu_energy"), "integrated");
    EXPECT_THAT(result.codes(), IsEmpty()) << code;
  }
}

TEST_F(Nvml, WithNeitherCounterNorPowerEnergyIsAbsent) {
  use_gpus("counter=3 power=none");
  const Result result = run("-- sleep 1");
  EXPECT_TRUE(result.has("/absent/gpu_energy"));
  EXPECT_TRUE(result.is_partial("energy"));
  EXPECT_EQ(result.value("gpu_temperature_max"), 55);
}

TEST_F(Nvml, ACounterThatStandsStillOrRestartsGivesWayWithAWarning) {
  for (const char* fault : {"still", "reset"}) {
    use_gpus(strf("watts=200 counter={0} clock={0}", fault));
    const Result result = run(strf("-- workload load {} 3", fault));
    expect_steady_power(result, 200);
    EXPECT_EQ(result.source("gpu_energy"), "integrated");
    EXPECT_THAT(result.codes(), ElementsAre("energy_disagrees"));
  }
}

TEST_F(Nvml, ACounterThatDisagreesIsReportedWithAWarning) {
  use_gpus("watts=200 counter=half");
  // It takes a second or two to suspect the counter, and then 3 s to check it.
  const Result result = run("-- sleep 6");
  expect_steady_power(result, 100);
  EXPECT_NEAR(result.number("/gpus/0/metrics/gpu_energy_by_integration/value"),
              200 * result.value("wall_time"), 1);
  EXPECT_THAT(result.codes(), ElementsAre("energy_disagrees"));
}

TEST_F(Nvml, ALongIntervalStillSeesTheLoad) {
  use_gpus("watts=60 busy=400 length=3 clock=clock log=calls");
  const Result result = run("--interval 1m -- sh -c 'sleep 0.5; workload load clock 3; sleep 0.7'");
  EXPECT_EQ(result.value("gpu_power_max"), 400);
  // Each end of the load is placed halfway between two readings.
  const double step = longest_step(RawJournal(path("r")).gpu_samples("utilization_pct"));
  EXPECT_LT(step, 2);
  EXPECT_NEAR(result.value("gpu_active_time"), 3,
              step + stamp_delay("nvmlDeviceGetUtilizationRates"));
}

using StoredGpuRun = Sandbox;

TEST_F(StoredGpuRun, OfTwentyMillisecondsIsTooShortToMeasure) {
  store_run(path("r"), {.trials = {{0.02}}});
  const Result result = show();
  EXPECT_THAT(result.text("/absent/gpu_energy"), HasSubstr("too short to measure"));
  EXPECT_THAT(result.codes(), ElementsAre("too_short"));
}

TEST_F(StoredGpuRun, HasALostCardsEnergyUntilItsLastReading) {
  store_run(path("r"), {.gpus = {{.watts = 100}, {.watts = 200, .lost_at = 20.5}}});
  const Result result = show();
  EXPECT_DOUBLE_EQ(result.number("/gpus/0/metrics/gpu_energy/value"), 100 * 60);
  EXPECT_DOUBLE_EQ(result.number("/gpus/1/metrics/gpu_energy/value"), 200 * 20);
}

TEST_F(StoredGpuRun, IsSlowedForAsLongAsTheDriverCounted) {
  store_run(path("r"), {.gpus = {{.hot_from = 19.25}}});
  EXPECT_DOUBLE_EQ(show().value("gpu_throttled_heat_time"), 40.75);
}

TEST_F(StoredGpuRun, SharesOneOfItsCardsWithAnotherAndTheirSetCountsThatOnce) {
  for (const bool has_counter : {true, false}) {
    const StoredGpu shared{.watts = 100, .has_counter = has_counter};
    store_run(path("runs/a"), {.gpus = {shared}});
    store_run(path("runs/b"), {.start = 50.5, .gpus = {shared, {.watts = 7}}, .trials = {{20}}});
    EXPECT_NEAR(show("runs").value("gpu_energy"), 100 * 70.5 + 7 * 20, 1e-6) << has_counter;
  }
}

TEST_F(Nvml, OnlyTheVisibleGpuIsCharged) {
  use_gpus("gpus=8");
  environment["CUDA_VISIBLE_DEVICES"] = "3";
  const Result result = run("-- sleep 1");
  expect_steady_power(result, 100);
  EXPECT_EQ(result.size("/gpus"), 1U);
  EXPECT_EQ(result.number("/gpus/0/index"), 3);
  environment["CUDA_VISIBLE_DEVICES"] = "";
  EXPECT_THAT(run("-- true").text("/absent/gpu_energy"), HasSubstr("CUDA_VISIBLE_DEVICES"));
}

TEST_F(Nvml, SlurmsNumberingDoesNotHideTheJobsGpu) {
  use_gpus("gpus=1");
  environment["SLURM_JOB_GPUS"] = "5";
  environment["CUDA_VISIBLE_DEVICES"] = "0";
  EXPECT_EQ(run("-- true").size("/gpus"), 1U);
  environment["FAKE_NVML"] = "gpus=2 forbid=0";
  EXPECT_EQ(run("-- true").number("/gpus/0/index"), 1);
}

TEST_F(Nvml, AMigSliceIsMeasuredAsItsSharedParent) {
  use_gpus("gpus=4 mig=2");
  environment["CUDA_VISIBLE_DEVICES"] = "MIG-8932f932-0000-4000-8000-000000000002";
  const Result result = run("-- sleep 1");
  EXPECT_EQ(result.number("/gpus/0/index"), 2);
  EXPECT_THAT(result.codes(), ElementsAre("gpu_shared"));
  EXPECT_TRUE(result.has("/absent/gpu_utilization_mean"));
}

TEST_F(Nvml, AGpuThatIsNotThereIsRefusedBeforeAnythingRuns) {
  use_gpus("gpus=2");
  expect_refusal("wattmark run --gpus 0,7 -- touch ran", 125,
                 "'7' does not name one GPU. This machine has GPU 0, 1");
  EXPECT_FALSE(exists("ran"));
  EXPECT_FALSE(exists("wattmark-results"));
}

TEST_F(Nvml, ModulePowerCountsTheCpuOnce) {
  use_gpus("watts=300 power=module");
  write("sys/class/powercap/intel-rapl:0/name", "package-0");
  write("sys/class/powercap/intel-rapl:0/energy_uj", "0");
  for (const char* job :
       {"sh -c 'sleep 1; echo 80000000 >sys/class/powercap/intel-rapl:0/energy_uj'",
        "workload spin 0.5"}) {
    const Result result = run(strf("-- {}", job));
    expect_steady_power(result, 300);
    EXPECT_EQ(result.value("energy"), result.value("gpu_energy"));
    EXPECT_EQ(result.text("/gpus/0/power_scope"), "module");
  }
}

TEST_F(Nvml, OverlappingRunsCountAGpuOnceInTheirSet) {
  for (const char* settings : {"gpus=2 counter=3", "gpus=2"}) {
    use_gpus(settings);
    sh(R"(rm -rf runs done
          wattmark run --out runs/a --gpus 0 -- workload await done yes &
          workload await runs/a/events.jsonl trial_started
          wattmark run --out runs/b -- sleep 1; echo yes >done; wait)");
    const Result outer = show("runs/a");
    const Result inner = show("runs/b");
    // Counting the shared card twice would add 100 J.
    EXPECT_NEAR(show("runs").value("gpu_energy"),
                100 * (outer.value("wall_time") + inner.value("wall_time")),
                gpu_uncertainty(outer) + gpu_uncertainty(inner))
        << settings;
  }
}

TEST_F(Nvml, WhenOneGpuIsLostTheOthersGoOn) {
  use_gpus("gpus=3 clock=clock lose=1 lose_at=1.5");
  const Result result = run("--interval 200ms -- workload load clock 3");
  EXPECT_THAT(result.codes(), ElementsAre("gpu_lost"));
  EXPECT_NEAR(result.number("/gpus/2/metrics/gpu_energy/value"), 100 * result.value("wall_time"),
              gpu_uncertainty(result, "/gpus/2"));
  EXPECT_FALSE(result.has("/gpus/2/metrics/gpu_energy/partial"));
  const RawJournal journal(path("r"));
  const double last_read = journal.gpu_samples("power_w", 1).back().time;
  EXPECT_NEAR(result.number("/gpus/1/metrics/gpu_energy/value"),
              100 * (last_read - journal.start()), gpu_uncertainty(result, "/gpus/1"));
  EXPECT_TRUE(result.has("/gpus/1/metrics/gpu_energy/partial"));
  EXPECT_TRUE(result.is_partial("carbon"));
}

TEST_F(Nvml, AnOldDriverLosesOnlyWhatItLacks) {
  use_gpus("model=a100 driver=470.57.02 watts=200 clock=clock heat_at=1.5 log=calls", "old");
  const Result result = run("-- workload load clock 2.5");
  expect_steady_power(result, 200);
  EXPECT_TRUE(result.has("/absent/gpu_thermal_margin_min"));
  EXPECT_THAT(result.text("/absent/gpu_tensor_activity_mean"), HasSubstr("dcgmi"));
  EXPECT_EQ(result.value("gpu_temperature_max"), 88);
  EXPECT_EQ(result.value("gpu_memory_used_max"), 0x1p30 * 11);
  const RawJournal journal(path("r"));
  EXPECT_NEAR(result.value("gpu_throttled_heat_time"),
              journal.end() - journal.stamp(path("clock")) - 1.5,
              2 * stamp_delay("nvmlDeviceGetViolationStatus"));
  EXPECT_NEAR(result.number("/gpus/0/metrics/gpu_peak_fp64_rated/value"), 9.7e12, 0.05e12);
}

TEST_F(Nvml, HeatIsAWarningAndThePowerCapANote) {
  use_gpus("gpus=2 watts=690 cap_at=0 log=calls");
  const Result capped = run("-- sleep 1.2");
  EXPECT_THAT(capped.codes(), IsEmpty());
  EXPECT_THAT(capped.codes("notes"), Contains("gpu_power_capped"));
  EXPECT_NEAR(capped.value("gpu_throttled_time"), capped.value("wall_time"),
              2 * stamp_delay("nvmlDeviceGetUtilizationRates"));
  use_gpus("heat_at=0.5");
  EXPECT_THAT(run("-- sleep 1.2").message("gpu_throttled"), HasSubstr("(up to 88 C)"));
}

TEST_F(Nvml, KeepsEveryXidWithItsTimeAndLeadsWithTheWorst) {
  for (const auto& [order, worst_at] : {std::pair("62,45", 0.5), {"45,62", 1.0}}) {
    use_gpus(strf("xids={} clock=clock", order));
    sh("rm -f clock");
    const Result result = run("--interval 100ms -- workload load clock 1.3");
    ASSERT_EQ(result.size("/gpus/0/faults"), 2U);
    EXPECT_EQ(result.number("/gpus/0/faults/0/xid"), 62);
    // The driver is asked once before each row, so the next time may be only after the next row.
    const RawJournal journal(path("r"));
    const double began = journal.stamp(path("clock"));
    const double delay = 2 * longest_step(journal.gpu_samples("temperature_c"));
    EXPECT_NEAR(result.number("/gpus/0/faults/0/time"), began + worst_at, delay);
    EXPECT_NEAR(result.number("/gpus/0/faults/1/time"), began + 1.5 - worst_at, delay);
    EXPECT_THAT(result.message("gpu_fault"),
                ::testing::ContainsRegex("reported Xid 62.*also Xid 45"));
  }
}

TEST_F(Nvml, ReportsEccErrorsOfThisRunOnly) {
  use_gpus("clock=clock ecc_at=0");
  const Result result =
      run("-- sh -c 'workload await r/gpu-events.jsonl power_limit; workload load clock 1'");
  EXPECT_EQ(result.value("gpu_ecc_corrected"), 3);
  EXPECT_EQ(result.value("gpu_ecc_uncorrected"), 1);
  EXPECT_THAT(result.codes(), ElementsAre("gpu_fault"));
}

TEST_F(Nvml, TrustsPcieByteCountersOnlyIfTheyAreWide) {
  use_gpus("model=a100 wide_pcie=1 log=calls");
  const Result wide = run("-- sleep 1.3");
  EXPECT_NEAR(wide.value("gpu_pcie_sent_mean"), 8e9,
              8e9 * 2 * stamp_delay("nvmlDeviceGetUtilizationRates") / wide.value("wall_time"));
  use_gpus("model=a100");
  const Result narrow = run("-- sleep 1.3");
  EXPECT_EQ(narrow.value("gpu_pcie_received_mean"), 3000 * 1024);
  EXPECT_EQ(narrow.source("gpu_pcie_received_mean"), "estimated");
}

TEST_F(Nvml, NamesOtherPeoplesProcessesAndNotTheWorkloadsOwn) {
  use_gpus("driver=535.54.03 pids=pids");
  const std::string job =
      "-- sh -c 'for i in $(seq 20); do (sleep 100 & echo $! >>pids); done; sleep 1.5'";
  EXPECT_THAT(run(job).codes(), IsEmpty());
  const int first = start("exec sleep 100");
  const int second = start("exec sleep 100");
  write("pids", strf("{}\n{}\n", first, second));
  const Result result = run(job);
  if (!shares_host_pids())
    GTEST_SKIP() << "in a container, no process is known to be someone else's";
  EXPECT_THAT(result.codes(), ElementsAre("gpu_shared"));
  ASSERT_EQ(result.size("/gpus/0/other_processes"), 2U);
  EXPECT_EQ(result.number("/gpus/0/other_processes/0/pid"), first);
  EXPECT_EQ(result.number("/gpus/0/other_processes/1/pid"), second);
}

using RootNvml = Nvml;

TEST_F(RootNvml, HostPidsInsideAContainerAccuseNobody) {
  use_gpus("pids=pids");
  // In the new namespace, PID 1 is some other process and 31337 is none.
  write("pids", "1\n31337\n");
  sh("unshare --pid --fork --mount-proc sh -c 'wattmark run --out r -- sleep 1.5; true'");
  EXPECT_THAT(show().codes(), IsEmpty());
  EXPECT_THAT(show().codes("notes"), Contains("gpu_owner_unknown"));
}

TEST_F(Nvml, ADriverThatWillNotStartMakesTheTotalPartial) {
  use_gpus("start=18");
  const Result mismatched = run("-- true");
  EXPECT_THAT(mismatched.message("gpu_unmeasured"), HasSubstr("Reboot"));
  EXPECT_TRUE(mismatched.is_partial("energy"));
  use_gpus("start=9");
  EXPECT_FALSE(run("-- true").is_partial("energy")) << "a library with no driver means no GPU";
}

class NvmlDcgm : public Nvml {
 protected:
  Result run_with(const std::string& mode) {
    use_gpus("model=a100");
    environment["FAKE_DCGM"] = mode;
    sh(strf("mkdir -p bin; cp '{}/tests/fakes/dcgmi' bin", source_folder()));
    environment["PATH"] += ':' + path("bin").string();
    return run("--interval 200ms -- sleep 2");
  }
};

TEST_F(NvmlDcgm, GivesTheActivityOfTheCardWithOurUuid) {
  const Result result = run_with("");
  EXPECT_DOUBLE_EQ(result.value("gpu_fp64_activity_mean"), 45);
  EXPECT_EQ(result.value("gpu_tensor_activity_mean"), 0);
  EXPECT_TRUE(result.has("/absent/gpu_fp16_activity_mean"));
  EXPECT_EQ(result.text("/gpus/0/cores_used/0"), "FP64");
  wait_until([] { return living().empty(); });
}

TEST_F(NvmlDcgm, IsAskedAgainWithoutFp64IfItRefusesThat) {
  EXPECT_DOUBLE_EQ(run_with("no-fp64").value("gpu_fp32_activity_mean"), 12);
}

TEST_F(NvmlDcgm, FailureIsTheReasonGiven) {
  EXPECT_THAT(run_with("down").text("/absent/gpu_tensor_activity_mean"),
              HasSubstr("unable to establish a connection"));
}

}  // namespace
}  // namespace wattmark::test

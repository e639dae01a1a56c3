// The real program on a driver that is slow to start, slow to answer, or wrong. How right its
// energy is there is in energy_accuracy_test.cpp, where time is simulated.

#include <csignal>

#include "os/clock.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

class NvmlDriver : public Sandbox {
 protected:
  void use_logged_gpus(const std::string& settings) {
    use_gpus(strf("{} log={}", settings, path("calls").string()));
  }
  std::vector<NvmlCall> calls() const { return read_nvml_calls(path("calls")); }
  double count_of(const std::string& function) const {
    const std::vector<NvmlCall> all = calls();
    return static_cast<double>(std::count_if(
        all.begin(), all.end(), [&](const NvmlCall& call) { return call.function == function; }));
  }

  static constexpr const char* kCounter = "nvmlDeviceGetTotalEnergyConsumption";
};

TEST_F(NvmlDriver, ThatTakesSecondsToStartIsWaitedForWithAdvice) {
  use_gpus("start=slow");
  const Finished finished = sh("wattmark run --out r -- sh -c 'echo the job >&2; sleep 1.2'");
  EXPECT_THAT(finished.errors, ::testing::ContainsRegex(
                                   "Waiting up to 20 s for the GPU driver.*persistence.*the job"));
  const Result result = show();
  expect_steady_power(result, 100);
  EXPECT_THAT(result.codes(), IsEmpty());
  EXPECT_THAT(result.message("driver_slow_start"), HasSubstr("nvidia-smi -pm 1"));
}

TEST_F(NvmlDriver, ThatTakesSecondsToStartIsNoProblemForDoctor) {
  use_gpus("start=slow length=0");
  const std::string findings = sh("wattmark doctor").output;
  EXPECT_THAT(findings, Not(HasSubstr("The GPU driver")));
  EXPECT_THAT(findings, HasSubstr("H100"));
}

TEST_F(NvmlDriver, WaitIsEndedByASignalAndTheJobThenNeverStarts) {
  use_gpus("start=hang");
  const int pid = start("exec wattmark run --out r --driver-wait 10m -- touch ran 2>errors");
  wait_for_text("errors", "Waiting up to 600 s");
  kill(pid, SIGTERM);
  EXPECT_EQ(wait_for(pid).status, 128 + SIGTERM);
  EXPECT_FALSE(exists("ran"));
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(NvmlDriver, ThatNeverStartsIsNotTakenForNoGpu) {
  use_gpus("start=hang");
  const Result set = json("wattmark bench gpu-gemm --driver-wait 0.3", 1);
  EXPECT_EQ(set.text("/runs/0/status"), "failed");
  EXPECT_THAT(set.text("/runs/0/warnings/0/message"), HasSubstr("had not started after 0.3 s"));
  const Finished doctor = sh("wattmark doctor --driver-wait 0.3");
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.output, HasSubstr("--driver-wait"));
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(NvmlDriver, ThatIsBrokenFailsTheGpuBenchmarksAndOneThatIsAbsentSkipsThem) {
  for (const char* fault : {"start=18", "start=crash", "lose_at=0"}) {
    use_gpus(fault);
    EXPECT_EQ(json("wattmark bench gpu-gemm", 1).text("/runs/0/status"), "failed") << fault;
  }
  use_gpus("start=9");
  EXPECT_EQ(json("wattmark bench gpu-gemm").text("/runs/0/status"), "skipped");
}

TEST_F(NvmlDriver, IsStartedOnceForASuite) {
  use_logged_gpus("gpus=2 length=0");
  const Result set =
      json("wattmark bench cpu disk-sequential --quick --repeat 1 --set direct=false");
  EXPECT_EQ(count_of("nvmlInit_v2"), 1);
  for (const char* each : {"/runs/0", "/runs/1"}) {
    expect_steady_power(set, 200, each);
    EXPECT_DOUBLE_EQ(set.number(strf("{}/metrics/gpu_tensor_activity_mean/value", each)), 62);
    EXPECT_EQ(set.text(strf("{}/absent/gpu_hotspot_max", each)),
              "NVIDIA's driver offers no hotspot reading");
    EXPECT_EQ(set.number(strf("{}/gpus/1/power_limit", each)), 700);
  }
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(NvmlDriver, IsStartedOnceForAGateAndEachTrialHasItsOwnRecord) {
  use_logged_gpus("gpus=2");
  write("job", "workload await $WATTMARK_FILES/../gpu-events.jsonl power_limit; sleep 0.3");
  sh("wattmark gate --base-command 'sh job' --new-command 'sh job' --max-trials 2 --out g");
  EXPECT_EQ(count_of("nvmlInit_v2"), 1);
  for (const std::string trial : {"g/base/001", "g/new/002"}) {
    expect_steady_power(show(trial), 200);
    EXPECT_EQ(show(trial).number("/gpus/1/power_limit"), 700);
    EXPECT_EQ(sh(strf("grep -c 'measuring GPU' {}/wattmark.log", trial)).output, "2\n");
  }
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(NvmlDriver, ThatCrashesInOneTrialOfAGateIsStartedAgainForTheRest) {
  use_gpus("");
  sh("wattmark gate --base-command 'sleep 0.3' --max-trials 2 --out g --new-command "
     "'[ -e done ] || pkill -SEGV -P $PPID -x wm-gpu-sampler; touch done; sleep 0.3'");
  EXPECT_THAT(show("g/warmup/new-1").message("sensor_gap"), HasSubstr("crashed"));
  expect_steady_power(show("g/new/002"), 100);
  EXPECT_THAT(show("g/new/002").codes(), Not(Contains("sensor_gap")));
}

TEST_F(NvmlDriver, HasEveryCounterReadTogetherAtEachEdgeAndNoGaugeBeforeTheJob) {
  use_logged_gpus("gpus=8");
  const Result result = run("-- sh -c 'sleep 0.6; wattmark mark second; sleep 1.4'");
  const std::vector<NvmlCall> all = calls();
  const auto is_counter = [](const NvmlCall& call) { return call.function == kCounter; };
  int sweeps = 0;
  for (auto call = all.begin(); (call = std::find_if(call, all.end(), is_counter)) != all.end();) {
    const auto after = std::find_if_not(call, all.end(), is_counter);
    if (after - call >= 8) ++sweeps;
    call = after;
  }
  EXPECT_GE(sweeps, 3);
  // Identity, and one question about modules.
  EXPECT_EQ(std::find_if(all.begin(), all.end(), is_counter) - all.begin(), 3 + 8 * 4 + 2);
  expect_steady_power(result, 800);
  expect_steady_power(result, 800, "/phases/0");
  expect_steady_power(result, 800, "/phases/1");
  EXPECT_EQ(result.number("/gpus/7/power_limit"), 700);
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(NvmlDriver, ThatIsVerySlowGetsFewerGaugesAndAsManyCounterReads) {
  use_logged_gpus("gpus=8 call_ms=20 counter_ms=20");
  const Result result = run("-- sleep 8");
  expect_steady_power(result, 800);
  EXPECT_THAT(result.codes(), IsEmpty());
  EXPECT_THAT(result.codes("notes"), Contains("gpu_gauges_slowed"));
  EXPECT_FALSE(result.is_partial("gpu_temperature_max"));
  EXPECT_GE(count_of(kCounter), 8 * 6);
  EXPECT_LE(count_of("nvmlDeviceGetUtilizationRates"), 8 * 3);
}

TEST_F(NvmlDriver, ThatIsVerySlowStillGivesDoctorEveryGauge) {
  use_gpus("gpus=4 call_ms=40 counter_ms=40 length=0");
  const std::string findings = sh("wattmark doctor").output;
  EXPECT_THAT(findings, HasSubstr("H100"));
  EXPECT_THAT(findings, Not(HasSubstr("its use is unknown")));
}

TEST_F(NvmlDriver, HasItsCounterReadOnceASecondAtAnyInterval) {
  use_logged_gpus("loss_ms=10");
  const Result result = run("--interval 100ms -- sleep 3");
  // Each end has a search of at most eight reads, and one read of field 186.
  EXPECT_LE(count_of(kCounter), result.value("wall_time") / 0.85 + 16);
  EXPECT_LE(count_of("nvmlDeviceGetFieldValues") - count_of("nvmlDeviceGetUtilizationRates"), 8);
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(NvmlDriver, ShowsTheUncertaintyOnlyWhereItPassesOnePercent) {
  use_gpus("gpus=8");
  EXPECT_THAT(sh("wattmark run -- sh -c 'sleep 0.3; wattmark mark b; sleep 0.3'").errors,
              ::testing::ContainsRegex("uncertain by [0-9.]+%.*GPU uncertainty"));
  use_gpus("counter=3");
  EXPECT_THAT(sh("wattmark run -- sleep 0.3").errors, Not(HasSubstr("uncertain")));
}

TEST_F(NvmlDriver, HasItsImpossibleReadingsLeftOut) {
  use_gpus("counter=3 limit=150 use=90 clock=clock wild_at=0");
  const Result result =
      run("--interval 200ms -- sh -c 'workload await r/gpu-events.jsonl power_limit; "
          "workload load clock 1; workload await r/samples.csv'");
  EXPECT_DOUBLE_EQ(result.value("gpu_utilization_mean"), 90);
  EXPECT_EQ(result.value("gpu_power_max"), 100);
  EXPECT_NEAR(result.value("gpu_power_mean"), 100, 1e-3);
  EXPECT_THAT(result.message("sensor_implausible"), HasSubstr("593 W, with a limit of 150 W"));
}

using ImpossibleReading = Sandbox;

TEST_F(ImpossibleReading, IsLeftOutOfASetsTotalToo) {
  const StoredGpu gpu{.watts = 100, .has_counter = false};
  store_run(path("runs/a"), {.gpus = {gpu}});
  store_run(path("runs/b"), {.start = 20.5, .gpus = {gpu}, .trials = {{10}}});
  sh("sed -i '6s/,0,,100,/,0,,4294967,/' runs/b/samples.csv");
  EXPECT_THAT(show("runs/b").codes(), Contains("sensor_implausible"));
  EXPECT_NEAR(show("runs").value("gpu_energy"), 100 * 60, 1e-6);
}

TEST_F(NvmlDriver, LosesACardIfAnyCallSaysSo) {
  use_gpus("gpus=2 clock=clock lose=1 lose_at=0.5 spare=nvmlDeviceGetClockInfo");
  EXPECT_THAT(run("-- workload load clock 1.5").message("gpu_lost"),
              HasSubstr("GPU 1 stopped answering"));
  use_gpus("counter=15");
  EXPECT_THAT(run("-- sleep 1").codes(), Contains("gpu_lost"));
}

TEST_F(NvmlDriver, HearsOfTheEndHoweverManyMarksComeBeforeIt) {
  use_gpus("gpus=8 counter_ms=20");
  const Result result = run("-- sh -c 'sleep 0.3; seq 800 | xargs -P 8 -I N wattmark mark busy'");
  EXPECT_THAT(result.codes(), Not(Contains("sensor_hung")));
  expect_steady_power(result, 800);
}

TEST_F(NvmlDriver, TellsOfAnEccErrorOnceWheneverItCame) {
  for (const char* when : {"0.05", "0.3"}) {
    use_gpus(strf("gpus=8 7.ecc_at={} clock={}", when, path("clock").string()));
    sh("rm -f clock");
    const Result result = run("-- workload load clock 1.5");
    EXPECT_THAT(result.codes(), ElementsAre("gpu_fault"));
    EXPECT_THAT(result.message("gpu_fault"), HasSubstr("results may be wrong"));
  }
}

TEST_F(NvmlDriver, ThatCrashedInMidTrialIsStillAskedForOtherPeoplesProcesses) {
  if (!shares_host_pids())
    GTEST_SKIP() << "in a container, no process is known to be someone else's";
  use_gpus("pids=pids");
  const int other = start("exec sleep 30");
  const Result result = run(strf(
      "-- sh -c 'pkill -SEGV -P $PPID -x wm-gpu-sampler; workload await r/events.jsonl crashed; "
      "echo {} >pids; workload await r/gpu-events.jsonl stranger'",
      other));
  EXPECT_THAT(result.codes(), Contains("gpu_shared"));
}

using NvmlModule = NvmlDriver;

TEST_F(NvmlModule, WhoseCounterCoversTheCpuIsLabelledSoAndGetsNoEstimate) {
  use_gpus("watts=166 power=both module_rest=300 counter=module");
  const Result result = run("-- workload spin 1");
  expect_steady_power(result, 466);
  EXPECT_EQ(result.text("/gpus/0/power_scope"), "module");
  EXPECT_EQ(result.source("gpu_energy"), "counter");
  EXPECT_EQ(result.value("energy"), result.value("gpu_energy"));
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(NvmlModule, WhoseCounterCoversTheGpuAloneHasTheCpuAdded) {
  use_gpus("watts=166 power=both module_rest=300");
  const Result result = run("-- workload spin 1");
  expect_steady_power(result, 166);
  EXPECT_EQ(result.text("/gpus/0/power_scope"), "gpu");
  EXPECT_GT(result.value("energy"), result.value("gpu_energy") + 3);
}

TEST_F(NvmlModule, IsNotMisjudgedJustAfterItsLoadHasChanged) {
  const auto scope_with = [&](const std::string& settings) {
    use_gpus("power=both module_rest=300 watts=100 busy=700 " + settings);
    // If a busy machine leaves the scope unclear, wattmark sets the counter aside and judges
    // nothing.
    wait_until([&] {
      // With clock=clock, another job has kept the card busy for 10 s, until now.
      const double began = boot_time().value - 10;
      write("clock", std::string(reinterpret_cast<const char*>(&began), sizeof began));
      run("-- true");
      return !RawJournal(path("r")).gpu_samples("energy_j").empty();
    });
    return show().text("/gpus/0/power_scope");
  };
  EXPECT_EQ(scope_with(""), "gpu");
  EXPECT_EQ(scope_with("counter=module length=10 clock=clock"), "module");
}

TEST_F(NvmlModule, WithTwoGpusIsCountedOnce) {
  use_gpus("gpus=4 watts=166 power=both module_gpus=2 module_rest=135 counter=module");
  const Result all = run("-- sleep 1");
  expect_steady_power(all, 2 * 467);
  EXPECT_THAT(all.text("/gpus/3/absent/gpu_energy"), HasSubstr("shares a sensor with GPU 2"));
  EXPECT_THAT(all.codes(), IsEmpty());
  const Result one = run("--gpus 1 -- sleep 1");
  expect_steady_power(one, 467);
  EXPECT_THAT(one.message("gpu_shared"), HasSubstr("also covers a GPU that the job does not have"));
  EXPECT_TRUE(one.has("/gpus/0/shared"));
}

TEST_F(NvmlModule, ThatTwoRunsShareIsCountedOnceInTheirSet) {
  use_gpus("gpus=2 watts=100 power=both module_gpus=2 module_rest=300 counter=module");
  sh(R"(wattmark run --out runs/a --gpus 0 -- sh -c 'touch up; until [ -e done ]; do sleep 0.1; done' &
        until [ -e up ]; do sleep 0.05; done
        wattmark run --out runs/b --gpus 1 -- sleep 2; touch done; wait)");
  // Counting it twice would add 1000 J.
  const Result outer = show("runs/a");
  EXPECT_NEAR(show("runs").value("gpu_energy"), 500 * outer.value("wall_time"),
              gpu_uncertainty(outer) + gpu_uncertainty(show("runs/b")));
}

}  // namespace
}  // namespace wattmark::test

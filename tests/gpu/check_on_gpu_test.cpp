// scripts/check-on-gpu, on the stand-ins for NVML, CUDA, nvidia-smi and PyTorch.

#include <csignal>

#include "support/gpu_sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Gt;
using ::testing::Lt;

/// A step, less "pytorch-", its result, and the rate of fakes/fake_torch at that work.
struct TorchStep {
  std::string work;
  std::string result;
  double rate;
};

const std::vector<TorchStep> kTorchSteps{{"fp64", "fp64_flops", 1},
                                         {"fp32", "fp32_flops", 2},
                                         {"tf32", "tf32_flops", 3},
                                         {"fp16", "fp16_flops", 4},
                                         {"bf16", "bf16_flops", 5},
                                         {"fp8", "fp8_flops", 6},
                                         {"int8", "int8_flops", 7},
                                         {"copy", "copy_bandwidth", 8},
                                         {"to-device", "to_device_bandwidth", 9},
                                         {"to-host", "to_host_bandwidth", 10}};

const std::string kSmallBenchmarks =
    "--set gpu-gemm.order=48 --set gpu-burn.order=48 --set gpu-burn.time=1 --set "
    "gpu-rfi.images=9,21,3 --set gpu-memory.buffer=64k --set gpu-transfer.buffer=64k "
    "$(printf -- '--set gpu-%s.phase_time=0 ' gemm peak memory transfer rfi) ";

class CudaCheck : public GpuSandbox {
 protected:
  CudaCheck() {
    use_cuda("memory=1");
    environment.erase("CUDA_VISIBLE_DEVICES");
    environment["FAKE_NVML"] = "gpus=1";
    environment["PATH"] = strf("{}/tests/fakes:{}", source_folder(), environment["PATH"]);
    environment["PYTHONPATH"] = source_folder() + "/tests/fakes/fake_torch";
    environment["TMPDIR"] = path("");
    write_program("wattmark", strf("exec '{}' \"$@\"", program()));
    write_program("wattmark-gpu", strf("exec '{}-gpu' \"$@\"", program()));
  }

  void write_program(const std::string& name, const std::string& script,
                     const std::string& interpreter = "bash") {
    write("bin/" + name, strf("#!/usr/bin/env {}\n{}\n", interpreter, script));
    std::filesystem::permissions(path("bin/" + name), std::filesystem::perms::owner_all);
  }
  /// The stand-in NVML's power does not depend on the work, so the CPU can be spared.
  void use_idle_load() {
    write_program("wattmark-gpu", R"(printf 'mark fp32\0' >"$WATTMARK_MARKS"; exec sleep 600)");
  }

  static std::string command(const std::string& arguments) {
    return strf("'{}/scripts/check-on-gpu' --bin bin --quick {}", source_folder(), arguments);
  }
  /// Runs the script, which must leave no process behind.
  void check(const std::string& arguments, int status) {
    const Finished finished = sh(python + command(arguments));
    EXPECT_EQ(finished.status, status) << finished.output << finished.errors;
    EXPECT_THAT(living(), IsEmpty());
    printed = finished.output;
    load_saved_results();
  }
  /// From the archive, so that every test also shows that it is whole.
  void load_saved_results() {
    saved.emplace(archived("check-on-gpu.json"));
    EXPECT_EQ(archived("check-on-gpu.txt"), read("check-on-gpu.txt"));
  }
  std::string archived(const std::string& name) {
    const Finished finished = sh("tar -xzOf check-on-gpu.tar.gz " + name);
    EXPECT_EQ(finished.status, 0) << finished.errors;
    return finished.output;
  }

  std::string status(const std::string& step) const {
    return saved->text(strf("/steps/{}/status", step));
  }
  std::string reason(const std::string& step) const {
    return saved->text(strf("/steps/{}/reason", step));
  }
  double number(const std::string& step, const std::string& result) const {
    return saved->number(strf("/steps/{}/results/{}", step, result));
  }
  std::string text(const std::string& step, const std::string& result) const {
    return saved->text(strf("/steps/{}/results/{}", step, result));
  }

  void expect_torch_results_except(const std::vector<std::string>& broken, double speed = 1) {
    for (const auto& [work, result, rate] : kTorchSteps) {
      const std::string step = "pytorch-" + work;
      if (std::find(broken.begin(), broken.end(), work) != broken.end()) {
        EXPECT_EQ(saved->size(strf("/steps/{}/results", step)), 0) << step;
      } else {
        EXPECT_NEAR(number(step, result + "/peer") / speed, rate, 1e-6) << step;
      }
    }
  }

  /// Starts the script, and returns when PyTorch hangs with some results already made.
  int start_and_wait_for_hang() {
    environment["FAKE_TORCH"] = "pids=pids tf32=hang";
    const int pid = start("exec " + command(kSmallBenchmarks + "--steps 'pytorch-*'"));
    wait_until([&] { return exists("pids") && words_of(read("pids")).size() == 6; });
    return pid;
  }

  std::string python;
  std::string printed;
  std::optional<Result> saved;
};

TEST_F(CudaCheck, FindsThatEachReadLosesTenMillisecondsOfEnergy) {
  use_idle_load();
  environment["FAKE_NVML"] = "watts=300 loss_ms=10";
  check("--steps counter-loss,recording", 3);
  for (const std::string source : {"counter", "field186"}) {
    EXPECT_THAT(text("counter-loss", strf("loss_by_{}/text", source)), HasSubstr("YES")) << printed;
    // A busy machine bunches the reads, and the stand-in loses at most 90% of one step.
    EXPECT_THAT(number("counter-loss", strf("loss_by_{}/seconds_per_read", source)),
                AllOf(Gt(0.005), Lt(0.015)));
  }
  EXPECT_THAT(text("counter-loss", "loss_by_power_usage/text"), HasSubstr("none found"));
  EXPECT_EQ(number("counter-loss", "counter_at_50Hz/watts"), 300);
  // The recording lasts 4.5 s, and must not be spoilt by its own polling.
  EXPECT_THAT(std::stoi(sh("grep -c EnergyConsumption recording.csv").output), AllOf(Gt(1), Lt(9)));
}

TEST_F(CudaCheck, FindsNoLossWhereThereIsNone) {
  use_idle_load();
  check("--steps counter-loss", 3);
  for (const char* source : {"counter", "field186", "power_usage"}) {
    EXPECT_THAT(text("counter-loss", strf("loss_by_{}/text", source)), HasSubstr("none found"))
        << printed;
  }
}

TEST_F(CudaCheck, FindsTheCountersPeriodAndEachCardsPhase) {
  // The stand-in's second card steps 37 ms after its first.
  environment["FAKE_NVML"] = "gpus=2 step=0.15 counter_ms=1";
  check("--steps counter-steps", 3);
  // Each step is timed to within the gap between two reads, which a busy machine widens.
  const double slack = number("counter-steps", "regularity/worst_resolution");
  EXPECT_NEAR(number("counter-steps", "period/seconds"), 0.15, 0.002 + slack);
  EXPECT_NEAR(number("counter-steps", "phase_gpu_1/seconds"), 0.037, 0.02 + slack);
}

TEST_F(CudaCheck, TimesEveryNvmlCallThatWattmarkMakes) {
  environment["FAKE_NVML"] = "call_ms=0 counter_ms=30";
  check("--steps nvml-calls", 3);
  const std::string names =
      sh(strf("grep -oP '^ +X\\(\\K\\w+' '{}/src/sensors/gpu/nvml_api.hpp'", source_folder()))
          .output;
  ASSERT_GT(words_of(names).size(), 40);
  for (const std::string_view name : words_of(names)) {
    EXPECT_TRUE(saved->has(strf("/steps/nvml-calls/results/{}/median", name)))
        << name << " is missing from scripts/check_on_gpu/call_costs.py";
  }
  EXPECT_GE(number("nvml-calls", "nvmlDeviceGetTotalEnergyConsumption/median"), 0.03);
  EXPECT_LT(number("nvml-calls", "nvmlDeviceGetPowerUsage/median"), 0.03);
  // The stand-in, like the driver, refuses these unless their structures are filled in rightly.
  for (const char* name : {"nvmlDeviceGetMemoryInfo_v2", "nvmlDeviceGetTemperatureV",
                           "nvmlDeviceRegisterEvents", "nvmlGpmMetricsGet", "field186"})
    EXPECT_EQ(number("nvml-calls", strf("{}/code", name)), 0) << name;
}

TEST_F(CudaCheck, FindsThePowersLagAndLeavesARecordingThatReplays) {
  write_program("wattmark-gpu", R"(import os, signal, struct, time
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT])
with open(os.environ["WATTMARK_MARKS"], "w") as marks: marks.write("mark fp32\0")
signal.sigwait([signal.SIGCONT])
# The script's next call shows that it has noted the time, so no lag can seem shorter than it is.
size = os.path.getsize("calls")
while os.path.getsize("calls") == size: time.sleep(0.005)
with open("clock", "wb") as clock: clock.write(struct.pack("d", time.clock_gettime(time.CLOCK_BOOTTIME)))
time.sleep(600))",
                "python3");
  environment["FAKE_NVML"] = "watts=100 busy=400 length=2 clock=clock lag=1 call_ms=0.5 log=calls";
  check("--steps nvml-calls,recording", 3);
  EXPECT_GT(number("recording", "lag_of_power_usage/rise_50"), 0.45);
  EXPECT_GT(number("recording", "lag_of_field185/rise_90"), 0.85);
  EXPECT_LT(number("recording", "lag_of_field186/rise_90"),
            number("recording", "lag_of_power_usage/rise_90"));
  EXPECT_EQ(number("recording", "lag_of_field186/loaded_watts"), 400);
  EXPECT_THAT(read("recording.csv"),
              AllOf(::testing::StartsWith("time_s,call,duration_s,value\n0.000000,nvmlInit_v2,"),
                    ContainsRegex(",nvmlDeviceGetUtilizationRates,[0-9.]+,\n"),
                    ContainsRegex(",field186,[0-9.]+,400000\n")));

  // 100 W throughout, and 300 W more from 1 s to 3 s. Without the recording it would be 7 W.
  environment["FAKE_NVML"] = "watts=7 replay=recording.csv";
  const Result replayed = run("--interval 100ms -- sleep 3.7");
  EXPECT_EQ(replayed.value("gpu_power_max"), 400);
  EXPECT_NEAR(replayed.value("gpu_energy"), 100 * replayed.value("wall_time") + 600, 300);
}

TEST_F(CudaCheck, TriesRunAtTheDefaultIntervalAndDoctorAndNoticesADisagreement) {
  use_idle_load();
  environment["FAKE_SMI_WATTS"] = "200";
  environment["FAKE_NVML"] = "watts=100 repairs=2";
  check("--steps run-steady,run-bursty,doctor", 1);
  for (const std::string step : {"run-steady", "run-bursty"}) {
    EXPECT_EQ(Result(archived(step + "/run/run.json")).number("/plan/interval"), 1);
    const Result own(archived(step + "/result.json"));
    EXPECT_EQ(number(step, "gpu_energy/wattmark"), own.value("gpu_energy"));
    EXPECT_NEAR(number(step, "gpu_energy/peer"), 200 * own.value("wall_time"), 1);
    EXPECT_EQ(text(step, "gpu_energy/verdict"), "MISSED");
    if (own.has("/metrics/gpu_energy/uncertainty")) {
      EXPECT_EQ(number(step, "gpu_energy/uncertainty"),
                own.number("/metrics/gpu_energy/uncertainty"));
    }
  }
  EXPECT_GT(number("run-steady", "gpu_energy_steady/peer"), 0);
  EXPECT_GT(number("run-bursty", "gpu_energy_burst/peer"), 0);
  // Nothing has shown that polling the instant power is harmless.
  EXPECT_EQ(text("run-bursty", "gpu_energy/peer_field"), "power.draw");
  EXPECT_EQ(text("doctor", "fit/verdict"), "MISSED");
  EXPECT_THAT(text("doctor", "fit/text"), HasSubstr("GPU 0"));
}

TEST_F(CudaCheck, APytorchThatRaisesAtOneStepCostsThatStepAlone) {
  environment["FAKE_NVML"] = "call_ms=0";
  // PytorchRaising, below, tries every step.
  for (const TorchStep& broken : {kTorchSteps.front(), kTorchSteps[5], kTorchSteps.back()}) {
    SCOPED_TRACE(broken.work);
    environment["FAKE_TORCH"] = broken.work + "=raise";
    check(kSmallBenchmarks + "--steps 'pytorch*'", 1);
    EXPECT_EQ(reason("pytorch-" + broken.work), "RuntimeError: CUDA error in " + broken.work);
    expect_torch_results_except({broken.work});
  }
  environment["FAKE_TORCH"] = "import=raise";
  check("--steps 'pytorch*,nvml-calls'", 1);
  EXPECT_EQ(status("pytorch"), "failed");
  EXPECT_EQ(status("nvml-calls"), "ok");
  // No run replaced the results of the one before.
  EXPECT_THAT(read("check-on-gpu-earlier-1/check-on-gpu.txt"), HasSubstr("CUDA error in fp64"));
}

TEST_F(CudaCheck, APytorchThatHangsOrCrashesCostsOneStepAndNoneIsAliveDuringTheBurn) {
  environment["FAKE_TORCH"] = "pids=pids fp16=raise fp8=crash to-host=hang";
  environment["FAKE_NVML"] = "watts=350";
  environment["FAKE_SMI_WATTS"] = "680";
  write_program("wattmark", strf(R"(if [[ $1 == bench && $* == *gpu-burn* ]]; then
                                      for pid in $(cat pids); do
                                        if [[ -e /proc/$pid ]]; then echo alive; else echo gone; fi
                                      done >at-burn
                                    fi
                                    exec '{}' "$@")",
                                 program()));
  check(kSmallBenchmarks +
            "--steps 'load,gpu-*,pytorch*' --skip gpu-peak,gpu-rfi "
            "--set gpu-gemm.precisions=fp32 --timeout pytorch-to-host=3",
        1);
  EXPECT_EQ(text("load", "chosen/text"), "wattmark-gpu gemm");
  for (const char* name : {"gemm", "memory", "transfer", "burn"})
    EXPECT_EQ(status(strf("gpu-{}", name)), "ok") << printed;
  EXPECT_EQ(status("pytorch-fp16"), "failed");
  EXPECT_EQ(reason("pytorch-fp8"), "its process died of signal 11");
  EXPECT_EQ(status("pytorch-to-host"), "timeout");
  expect_torch_results_except({"fp16", "fp8", "to-host"});
  EXPECT_EQ(number("pytorch-fp32", "fp32_flops/order"), 48);
  EXPECT_EQ(number("pytorch-copy", "copy_bandwidth/bytes"), 65536);
  EXPECT_EQ(number("pytorch-to-device", "to_device_bandwidth/bytes"), 65536);
  EXPECT_EQ(text("pytorch-copy", "copy_bandwidth/verdict"), "met");

  EXPECT_THAT(read("at-burn"), AllOf(HasSubstr("gone"), Not(HasSubstr("alive"))));
  // The limit is 700 W.
  EXPECT_EQ(number("gpu-burn", "power/peer"), 700);
  EXPECT_EQ(text("gpu-burn", "power/verdict"), "MISSED");
  EXPECT_NEAR(number("gpu-burn", "nvidia_smi_power_gpu_0/ratio"), 680.0 / 700, 1e-4);
  EXPECT_EQ(text("gpu-burn", "nvidia_smi_power_gpu_0/verdict"), "met");
}

TEST_F(CudaCheck, AFasterPytorchIsAMissButWhatTheCardLacksIsNot) {
  use_cuda("memory=1 capability=70");
  environment["FAKE_TORCH"] = "speed=1e15 fp8=raise";
  check(kSmallBenchmarks + "--set gpu-gemm.precisions=fp32,fp8 --steps 'gpu-gemm,pytorch-fp*'", 1);
  EXPECT_EQ(text("pytorch-fp32", "fp32_flops/verdict"), "MISSED");
  EXPECT_EQ(text("pytorch-fp64", "fp64_flops/verdict"), "unknown");
  EXPECT_THAT(text("pytorch-fp8", "fp8_flops/text"), HasSubstr("not on this card"));
  EXPECT_THAT(printed, HasSubstr("Failed or missed: pytorch-fp32/fp32_flops\n"));
}

TEST_F(CudaCheck, AFaultInOnePrecisionDoesNotCostTheOthersTheirComparison) {
  write_program("wattmark-gpu", strf(R"([[ $* != *fp64* ]] || FAKE_CUDA+=' fault=nan'
                                        exec '{}-gpu' "$@")",
                                     program()));
  // wattmark runs the wattmark-gpu that is beside it.
  std::filesystem::copy_file(program(), path("bin/wattmark"),
                             std::filesystem::copy_options::overwrite_existing);
  check(kSmallBenchmarks +
            "--set gpu-gemm.precisions=fp64,fp32 --steps gpu-gemm,pytorch-fp64,pytorch-fp32",
        1);
  EXPECT_EQ(status("gpu-gemm"), "failed");
  EXPECT_THAT(text("pytorch-fp64", "gpu-gemm/text"), HasSubstr("a wrong answer"));
  EXPECT_EQ(text("pytorch-fp64", "fp64_flops/verdict"), "unknown");
  EXPECT_EQ(text("pytorch-fp32", "fp32_flops/verdict"), "met");
}

TEST_F(CudaCheck, SavesItsResultsAndEndsItsProcessesWhenItIsTerminatedOrKilled) {
  for (const auto& [signal, state] : {std::pair(SIGTERM, "interrupted"), {SIGKILL, "running"}}) {
    std::filesystem::remove(path("pids"));
    const int pid = start_and_wait_for_hang();
    kill(pid, signal);
    EXPECT_EQ(wait_for(pid).status, 128 + signal);
    wait_until([] { return living().empty(); });
    load_saved_results();
    EXPECT_NEAR(number("pytorch-fp32", "fp32_flops/peer"), 2, 1e-6);
    EXPECT_EQ(status("pytorch-tf32"), state);
    EXPECT_EQ(status("pytorch-fp16"), "not run");
  }
}

TEST_F(CudaCheck, ADriverThatHangsCostsOneTimeoutOrTheRestOfTheBudget) {
  environment["FAKE_NVML"] = "start=hang";
  check(kSmallBenchmarks + "--steps pytorch-fp64 --timeout driver=0.5", 1);
  EXPECT_EQ(status("driver"), "timeout");
  EXPECT_EQ(status("pytorch-fp64"), "ok");
  check("--budget 0.5", 3);
  EXPECT_EQ(reason("driver"), "the budget was spent");
  EXPECT_EQ(status("gpu-burn"), "not run");
}

TEST_F(CudaCheck, FallsBackToAnotherLoadAndSaysWhyABenchmarkFailed) {
  use_cuda("memory=1 fault=launch");
  check(kSmallBenchmarks + "--steps load,gpu-peak", 1);
  EXPECT_THAT(text("load", "wattmark-gpu peak/text"), HasSubstr("ended with status 1"));
  EXPECT_EQ(text("load", "chosen/text"), "PyTorch");
  EXPECT_THAT(reason("gpu-peak"), HasSubstr("launching peak failed"));
}

TEST_F(CudaCheck, ResultsFromStandInsSaySoOnEveryLine) {
  check("--steps driver", 3);
  EXPECT_THAT(read("check-on-gpu.json"), HasSubstr("\"real_gpu\": false"));
  EXPECT_THAT(read("check-on-gpu.txt"), ::testing::StartsWith("NOT A GPU"));
  EXPECT_THAT(printed, ContainsRegex("NVIDIA H100[^\n]*\\[not a GPU\\]\n"));
  EXPECT_EQ(archived("NOT-A-GPU.txt"), read("NOT-A-GPU.txt"));
}

TEST_F(CudaCheck, ResultsCountAsAGpusOnlyIfEveryProcessHasTheKernelDriverOpen) {
  write("dev/null", "");
  write("dev/nvidiactl", "");
  write("as-gpu", R"(mount --bind /dev/null dev/null && mount --rbind dev /dev
                     exec "$@" 9</dev/nvidiactl)");
  const std::string script = strf(
      "unshare --mount bash as-gpu '{}/scripts/check-on-gpu' --bin bin --steps ", source_folder());
  const Finished real = sh(script + "pytorch");
  EXPECT_EQ(real.status, 0) << real.output << real.errors;
  EXPECT_THAT(read("check-on-gpu.json"), HasSubstr("\"real_gpu\": true"));
  EXPECT_THAT(read("check-on-gpu.txt"), Not(HasSubstr("a GPU")));
  EXPECT_FALSE(exists("NOT-A-GPU.txt"));

  write("python/torch.py", "import os; os.close(9)\n" +
                               read_file(Path(environment["PYTHONPATH"]) / "torch.py", 1 << 20));
  environment["PYTHONPATH"] = path("python");
  EXPECT_EQ(sh(script + "pytorch").status, 3);
  EXPECT_TRUE(exists("NOT-A-GPU.txt"));
}

TEST_F(CudaCheck, RefusesAMistakeBeforeItSpendsAnyTime) {
  for (const auto& [arguments, cause] : {std::pair("--steps docter", "no step is called 'docter'"),
                                         {"--timeout doctor", "STEP=SECONDS"},
                                         {"--set gemm.order=9", "gpu-gemm"},
                                         {"--bin none", "has no wattmark-gpu"},
                                         {"--out bin/wattmark/out", "Not a directory"}}) {
    const Finished finished = sh(command(arguments));
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.errors, HasSubstr(cause));
    EXPECT_FALSE(exists("check-on-gpu.json"));
  }
}

class PytorchRaising : public CudaCheck, public ::testing::WithParamInterface<size_t> {};

TEST_P(PytorchRaising, LeavesEveryOtherResult) {
  const std::string& work = kTorchSteps.at(GetParam()).work;
  environment["FAKE_TORCH"] = work + "=raise";
  check(kSmallBenchmarks + "--steps 'doctor,gpu-*,pytorch*' --skip gpu-peak,gpu-rfi", 1);
  EXPECT_EQ(status("pytorch-" + work), "failed");
  expect_torch_results_except({work});
  for (const char* step : {"doctor", "gpu-gemm", "gpu-memory", "gpu-transfer", "gpu-burn"})
    EXPECT_EQ(status(step), "ok") << printed;
}

INSTANTIATE_TEST_SUITE_P(SlowCheck, PytorchRaising,
                         ::testing::Range(size_t{0}, kTorchSteps.size()));

class SlowCheck : public CudaCheck {};

TEST_F(SlowCheck, EveryStepRunsWithTheCpuBuildOfTheRealPytorch) {
  // The package cache and its settings are the user's, which the sandbox hides.
  const std::string install = strf(
      "bash -c 'source \"$0\"; from_conda_forge \"$1\"' '{}/scripts/lib.sh' "
      "'pytorch=2.13=cpu_generic*' >'{}'",
      source_folder(), path("prefix").string());
  ASSERT_EQ(std::system(install.c_str()), 0);
  python = strf("'{}/bin/python' ", trim(read("prefix")));
  environment["PYTHONPATH"] = source_folder() + "/tests/fakes/torch_on_cpu";
  // The stand-in draws 100 W of 700, so the burn misses its target.
  check(kSmallBenchmarks + "--set gpu-gemm.phase_time=0.1", 1);
  EXPECT_THAT(text("pytorch", "version/text"), HasSubstr("2.13"));
  for (const TorchStep& step : kTorchSteps)
    EXPECT_GT(number("pytorch-" + step.work, step.result + "/ratio"), 0) << printed;
  EXPECT_THAT(printed, Not(ContainsRegex(" (failed|timeout|skipped|not run) \\(")));
  EXPECT_EQ(text("run-bursty", "gpu_energy/peer_field"), "power.draw.instant");
  use_cuda("fault=launch");
  check(kSmallBenchmarks + "--steps load", 3);
  EXPECT_EQ(text("load", "chosen/text"), "PyTorch");
}

}  // namespace
}  // namespace wattmark::test

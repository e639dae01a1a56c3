// The monitor never harms the workload, and never loses a result.

#include <csignal>
#include <set>

#include "os/clock.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Faults : public Sandbox {
 protected:
  /// Runs a script, and checks that it ran and that wattmark ended within the 5 s that it promises.
  Result expect_unharmed(const std::string& script, const std::string& options = "") {
    const Finished finished =
        sh(strf("wattmark run --out r {} -- sh -ec '{}; date +%s.%N'", options, script));
    EXPECT_EQ(finished.status, 0) << finished.errors;
    EXPECT_LT(unix_time().value - std::stod(finished.output), 5);
    EXPECT_THAT(living(), IsEmpty());
    return show();
  }

  /// Sends SIGKILL to wattmark alone, and waits until only the workload and its output are left.
  void kill_wattmark(int pid) {
    wait_until([] { return ::testing::Value(living(), Contains("sleep")); });
    kill(pid, SIGKILL);
    wait_for(pid);
    wait_until([] {
      return ::testing::Value(living(), ::testing::UnorderedElementsAre("sleep", "wm-output"));
    });
  }
};
using NvmlFaults = Faults;
using RootFaults = Faults;
using SlowFaults = Faults;

TEST_F(Faults, AKilledRunReadsAsInterruptedWithItsLength) {
  const int pid = start(
      "exec wattmark run --out r -- sh -c 'workload spin 0.3; echo $$ >pid; echo ready; exec sleep "
      "100'");
  wait_for_text("r/stdout.log", "ready");
  EXPECT_EQ(show().text("/status"), "running");
  kill_wattmark(pid);
  const Result result = show();
  EXPECT_EQ(result.text("/status"), "interrupted");
  EXPECT_GT(result.value("wall_time"), 0.3);
  // /proc rounds user time and system time down, to ticks of 10 ms.
  const double ticks = std::stod(sh("awk '{print $14+$15+$16+$17}' /proc/$(<pid)/stat").output);
  EXPECT_GE(result.value("cpu_time"), 0.28);
  EXPECT_LE(result.value("cpu_time"), ticks / 100 + 1e-9);
  EXPECT_TRUE(result.is_partial("energy"));
}

TEST_F(NvmlFaults, AKillThreeSecondsInLeavesThreeSecondsOfResults) {
  use_gpus("watts=100");
  const int pid = start("exec wattmark run --out r -- sh -c 'sleep 3; echo ready; exec sleep 100'");
  wait_for_text("r/stdout.log", "ready");
  kill_wattmark(pid);
  const Result result = show();
  EXPECT_EQ(result.text("/status"), "interrupted");
  EXPECT_GT(result.value("wall_time"), 3);
  EXPECT_LT(result.value("wall_time"), wait_for(pid).seconds);
  EXPECT_NEAR(result.value("gpu_energy"), 100 * result.value("wall_time"), gpu_uncertainty(result));
  EXPECT_EQ(sh("wattmark run -- true").status, 0);
}

TEST_F(NvmlFaults, AKillLeavesNoSamplerEvenIfItIsStuck) {
  use_gpus("hang_at=0.3");
  const int pid = start(
      "exec wattmark run --out r --interval 100ms -- sh -c 'sleep 1; echo ready; exec sleep 100'");
  wait_for_text("r/stdout.log", "ready");
  kill_wattmark(pid);
  EXPECT_EQ(show().text("/status"), "interrupted");
}

TEST_F(NvmlFaults, ADriverThatHangsAtTheStartCostsOnlyTheGpuFigures) {
  use_gpus("start=hang");
  const Result result = expect_unharmed("sleep 0.2", "--driver-wait 1");
  EXPECT_THAT(result.codes(), ElementsAre("sensor_hung"));
  EXPECT_TRUE(result.has("/absent/gpu_energy"));
  EXPECT_TRUE(result.is_partial("energy"));
}

TEST_F(NvmlFaults, AHangInALaterCallIsNotWaitedForLikeAStart) {
  use_gpus("hang_at=0");
  const Finished finished = sh("wattmark run --out r --driver-wait 10m -- true");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.errors, Not(HasSubstr("Waiting up to")));
  EXPECT_THAT(show().codes(), ElementsAre("sensor_hung"));
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(NvmlFaults, ADriverThatStartsLateIsUsedFromThen) {
  use_gpus("start=slow");
  const Result result =
      expect_unharmed("workload await r/gpu-events.jsonl gpus_found; sleep 2", "--driver-wait 1");
  const RawJournal journal(path("r"));
  const double first_read = journal.gpu_samples("energy_j").at(0).time;
  EXPECT_NEAR(result.value("gpu_energy"), 100 * (journal.end() - first_read),
              gpu_uncertainty(result));
  EXPECT_TRUE(result.is_partial("gpu_energy"));
}

TEST_F(NvmlFaults, ADriverThatHangsMidwayLeavesTheCpuMeasured) {
  use_gpus("clock=clock hang_at=1.5");
  write("sys/class/powercap/intel-rapl:0/name", "package-0");
  write("sys/class/powercap/intel-rapl:0/energy_uj", "0");
  const Result result = expect_unharmed(
      "workload load clock 2.5; echo 9000000 >new; mv new "
      "sys/class/powercap/intel-rapl:0/energy_uj; "
      "workload await r/cpu-samples.csv",
      "--interval 500ms");
  EXPECT_THAT(result.codes(), ::testing::IsSupersetOf({"sensor_hung", "sensor_gap"}));
  const RawJournal journal(path("r"));
  const double last_read = journal.gpu_samples("power_w").back().time;
  EXPECT_NEAR(result.value("gpu_energy"), 100 * (last_read - journal.start()),
              gpu_uncertainty(result))
      << "the last value is not repeated";
  EXPECT_TRUE(result.is_partial("gpu_energy"));
  EXPECT_NEAR(result.value("cpu_energy"), 9, 1e-6);
  EXPECT_FALSE(result.is_partial("cpu_energy"));
}

TEST_F(NvmlFaults, AHangThatPassesLeavesAGap) {
  use_gpus("counter=3 clock=clock hang_at=0.5 hang_for=2");
  const Result result =
      expect_unharmed("workload load clock 3; workload await r/samples.csv", "--interval 200ms");
  EXPECT_THAT(result.codes(), ::testing::IsSupersetOf({"sensor_gap"}));
  const RawJournal journal(path("r"));
  const double covered = journal.time_covered(journal.gpu_samples("power_w"), 2);
  EXPECT_LT(covered, result.value("wall_time") - 2);
  EXPECT_NEAR(result.value("gpu_energy"), 100 * covered, 0.01);
  EXPECT_TRUE(result.is_partial("gpu_energy"));
}

TEST_F(NvmlFaults, AHangBetweenTwoReadingsIsNotFilledIn) {
  // It strikes a poll of the power, just after the first pass over the gauges.
  use_gpus("counter=3 clock=clock hang_at=0 hang_for=1.2");
  const Result result =
      expect_unharmed("workload await r/gpu-events.jsonl power_limit; workload load clock 2.5");
  const RawJournal journal(path("r"));
  double unread = 0;
  for (const Sample& sample : journal.gpu_samples("power_unread_s")) unread += sample.value;
  EXPECT_GT(unread, 1.2);
  EXPECT_LT(unread, longest_step(journal.gpu_samples("power_w")) + 1e-5);
  EXPECT_NEAR(result.value("gpu_energy"), 100 * (result.value("wall_time") - unread), 0.01);
  EXPECT_TRUE(result.is_partial("gpu_energy"));
  EXPECT_THAT(result.codes(), Contains("sensor_hung"));
}

TEST(Messages, OutliveASenderThatExitsWithOursUnread) {
  Ends ends = make_message_pair();
  send_message(ends.ours, "never read");
  send_message(ends.theirs, "last words");
  ends.theirs.close();
  EXPECT_EQ(receive_message(ends.ours), "last words");
  EXPECT_EQ(receive_message(ends.ours), "");
}

TEST_F(NvmlFaults, ADriverThatCrashesAtTheStartDoesNotStopTheJob) {
  use_gpus("start=crash");
  const Result result = expect_unharmed("sleep 0.3");
  EXPECT_THAT(result.message("sensor_gap"), HasSubstr("Segmentation fault"));
  EXPECT_TRUE(result.is_partial("energy"));
}

TEST_F(NvmlFaults, ASamplerThatCrashesMidwayIsReplaced) {
  use_gpus("counter=3 clock=clock crash_at=0.5");
  const Result result = expect_unharmed(
      "workload load clock 0.5; workload await r/events.jsonl crashed; workload await "
      "r/samples.csv",
      "--interval 200ms");
  EXPECT_THAT(result.message("sensor_gap"), HasSubstr("crashed"));
  EXPECT_NEAR(result.value("gpu_energy"), 100 * result.value("wall_time"), 0.01);
}

TEST_F(SlowFaults, ASamplerThatStaysStuckIsReplaced) {
  // The second sampler sticks too, 3.5 s after its own start.
  use_gpus("counter=3 hang_at=3.5");
  const Result result = expect_unharmed("sleep 22.5");
  const RawJournal journal(path("r"));
  const std::vector<Sample> power = journal.gpu_samples("power_w");
  EXPECT_GT(longest_step(power), 15) << "there are readings from both samplers";
  EXPECT_NEAR(result.value("gpu_energy"), 100 * journal.time_covered(power, 15), 0.01);
  EXPECT_THAT(result.codes(), Contains("sensor_hung"));
}

TEST_F(RootFaults, AFullDiskCostsTheSavedOutputButNotTheJobOrItsResult) {
  use_gpus("gpus=8");
  const Finished finished =
      sh("mkdir small; unshare --mount sh -c 'mount -t tmpfs -o size=400k none small; wattmark run "
         "--out small/r "
         "--interval 10ms -- sh -c \"sleep 0.3; workload output 4; sleep 2\" | wc -c; cp -r "
         "small/r r'");
  EXPECT_EQ(finished.output, "4194304\n");
  EXPECT_THAT(finished.errors, HasSubstr("No space left on device"));
  const Result result = show();
  EXPECT_EQ(result.text("/status"), "ok");
  EXPECT_THAT(result.codes(), Contains("journal_failed"));
  EXPECT_NEAR(result.value("gpu_energy"), 800 * result.value("wall_time"), gpu_uncertainty(result));
}

TEST_F(RootFaults, ADiskThatIsFullAtTheStartIsRefused) {
  expect_refusal(
      "mkdir small; unshare --mount sh -c 'mount -t tmpfs -o size=4k none small; echo "
      ">small/filler;"
      "wattmark run --out small/r -- echo ran'",
      125, "No space left on device");
}

TEST_F(Faults, ALimitOnFileSizeIsSurvived) {
  const Finished finished =
      sh("set -o pipefail; (ulimit -f 20; wattmark run --out r -- workload output 1) | wc -c");
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.output, "1048576\n");
  EXPECT_THAT(show().codes(), Contains("journal_failed"));
}

TEST_F(Faults, AClosedPipeReachesTheWorkloadAsItWouldAlone) {
  EXPECT_EQ(sh("wattmark run --out r -- yes 2>&1 | head -1; echo ${PIPESTATUS[0]}").output,
            "y\n141\n");
  EXPECT_EQ(show().number("/exit_code"), 141);
  EXPECT_EQ(sh("wattmark run --out quiet -- sleep 0.3 2>&1 | true; echo ${PIPESTATUS[0]}").output,
            "0\n");
  EXPECT_EQ(show("quiet").text("/status"), "ok");
}

TEST_F(Faults, ASteppedWallClockChangesNoDuration) {
  const Finished finished =
      sh(strf("STEP_CLOCK_WHEN=now LD_PRELOAD={}/libstepped_clock.so wattmark run --out r -- "
              "sh -c 'date +%s; touch now; sleep 1.2; date +%s'",
              fakes_folder()));
  const double stepped = std::stod(finished.output.substr(11)) - std::stod(finished.output);
  ASSERT_NEAR(stepped, -3600, 30);
  EXPECT_GT(show().value("wall_time"), 1.2);
  EXPECT_LT(show().value("wall_time"), finished.seconds);
  EXPECT_THAT(show().codes(), IsEmpty());
}

TEST_F(Faults, EightRunsAtOnceEachKeepTheirOwnResult) {
  sh("for i in $(seq 8); do wattmark run --metric 'n::higher:(.+)' -- sh -c \"echo $i; sleep 0.5\" "
     "& done; wait");
  const Result set(sh("wattmark list --json").output);
  std::set<double> numbers;
  for (size_t i = 0; i < set.size("/runs"); ++i)
    numbers.insert(set.number(strf("/runs/{}/metrics/n/value", i)));
  EXPECT_THAT(numbers, ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
}

TEST_F(Faults, NothingOverwritesAnEarlierResult) {
  EXPECT_EQ(
      sh("mkdir r; for i in $(seq 8); do wattmark run --out r -- echo ran & done; wait").output,
      "ran\n");
  const std::string before = sh("md5sum r/*.*").output;
  expect_refusal("wattmark run --out r -- echo again", 125, "r is not empty");
  EXPECT_EQ(sh("md5sum r/*.*").output, before);
  EXPECT_EQ(show().text("/status"), "ok");
}

}  // namespace
}  // namespace wattmark::test

// The job runs as it would alone.

#include <algorithm>
#include <csignal>

#include "os/clock.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Job = Sandbox;

TEST_F(Job, GetsItsArgumentsUntouched) {
  const std::string arguments =
      R"(printf '[%s]' 'a b' '' "it's" '$HOME' '*' -- --help --repeat '[1,2]' $'\xff\n')";
  EXPECT_EQ(sh("wattmark run -- " + arguments).output, sh(arguments).output);
  EXPECT_EQ(sh("wattmark run --quiet " + arguments).output, sh(arguments).output);
}

TEST_F(Job, GetsItsInputDescriptorsAndSignalDispositionsAsAlone) {
  const std::string job =
      "sh -c 'cat; ls /proc/$$/fd; grep -E \"Sig(Blk|Ign)\" /proc/self/status' 7</dev/null "
      "<<<hello";
  for (const std::string before : {"", "trap '' HUP PIPE; "}) {
    EXPECT_EQ(sh(strf("{}wattmark run -- {}", before, job)).output, sh(before + job).output);
  }
  EXPECT_EQ(sh("wattmark run --out r -- sh -c 'test ! -e /proc/$$/fd/1' >&- <&-").status, 0);
  EXPECT_EQ(show().text("/status"), "ok");
}

TEST_F(Job, EachTrialReadsTheWholeOfAFileOnItsInput) {
  write("input", "a\nb\n");
  EXPECT_EQ(sh("wattmark run --repeat 2 -- wc -l <input").output, "2\n2\n");
}

TEST_F(Job, OutputPassesThroughAndIsSavedWhole) {
  sh("head -c 5000000 /dev/urandom >noise");
  const Finished finished =
      sh("wattmark run --quiet --out r -- sh -c 'cat noise; printf oops >&2' | { sleep 1; cat; }");
  EXPECT_TRUE(finished.output == read("noise"));
  EXPECT_TRUE(read("r/stdout.log") == read("noise"));
  EXPECT_EQ(finished.errors, "oops");
  EXPECT_EQ(read("r/stderr.log"), "oops");
}

TEST_F(Job, ExitStatusIsTheWorkloads) {
  write("not-executable", "true");
  for (const auto& [command, status] : {std::pair("sh -c 'exit 7'", 7),
                                        {"sh -c 'kill -SEGV $$'", 139},
                                        {"no-such-program", 127},
                                        {"./not-executable", 126}}) {
    const Result result = run(strf("-- {}", command));
    EXPECT_EQ(result.number("/exit_code"), status);
    EXPECT_EQ(result.text("/status"), "failed");
  }
  expect_refusal("wattmark run --repeat 5 -- no-such-program", 127,
                 "cannot run 'no-such-program': command not found");
}

TEST_F(Job, ABackgroundChildNeitherHoldsWattmarkUpNorDies) {
  sh("wattmark run --out r -- sh -c '(until [ -e go ]; do sleep 0.05; done; echo late; echo late; "
     "touch lived) &' >out");
  EXPECT_EQ(show().text("/status"), "ok");
  write("go", "");
  wait_until([&] { return exists("lived") && read("out") == "late\nlate\n"; });
}

TEST_F(Job, TimeAndMemoryAreThoseOfTheWholeTree) {
  // A child starts with wattmark's private memory, which the sanitizers raise to over 100 MiB.
  write("job", R"(workload spin 0.3
                  (workload spin 0.2 & echo $! >orphan)
                  workload memory 200
                  while [ -e /proc/$(<orphan) ]; do sleep 0.05; done
                  times >times)");
  const Finished finished = sh("wattmark run --out r -- bash job");
  const Result result = show();
  // The shell's own account lacks the orphan, and the test's includes wattmark.
  const double by_shell = std::stod(
      sh("tr ms '  ' <times | awk '{sum += 60 * ($1 + $3) + $2 + $4} END {print sum}'").output);
  constexpr double kRounding = 0.004;
  EXPECT_GT(by_shell, 0.3 - kRounding);
  EXPECT_GT(result.value("cpu_time"), by_shell + 0.2 - kRounding);
  EXPECT_LT(result.value("cpu_time") + result.value("monitor_cpu_time"), finished.cpu_seconds);
  EXPECT_NEAR(result.value("max_rss") / 0x1p20, 203, 4);
  EXPECT_DOUBLE_EQ(result.value("cpu_energy"), result.value("cpu_time") * 3.5);
  EXPECT_EQ(result.source("carbon"), "estimated");
  EXPECT_GT(result.value("monitor_cpu_time"), 0);
  EXPECT_EQ(result.text("/absent/gpu_energy").empty(), false);
}

TEST_F(Job, SysbenchsOwnRateIsTakenByMetric) {
  const Result result = run(
      R"(--metric 'events_per_second:1/s:higher:events per second:\s+([0-9.]+)' -- sysbench cpu --time=1 run)");
  EXPECT_EQ(result.value("events_per_second"),
            std::stod(sh("awk '/events per second/ {print $4}' r/stdout.log").output));
  EXPECT_EQ(result.source("events_per_second"), "reported");
}

TEST_F(Job, TrialsAreCountedApartFromWarmUpsAndCrashes) {
  write("job",
        "echo >>count; n=$(wc -l <count); echo rate: $n >&2; echo time: $n.5 "
        ">$WATTMARK_FILES/metrics.yml; test $n != 3");
  const Finished finished =
      sh("wattmark run --out r --warmup 1 --repeat 4 --metric 'rate::higher:rate: (.*)' -- sh job");
  EXPECT_EQ(finished.status, 1);
  EXPECT_THAT(finished.errors, HasSubstr("4 trials, 1 crashed"));
  const Result result = show();
  EXPECT_EQ(result.size("/metrics/rate/values"), 3U);
  EXPECT_DOUBLE_EQ(result.value("rate"), 11.0 / 3);
  EXPECT_DOUBLE_EQ(result.value("score"), 11.0 / 3 + 0.5);
  EXPECT_EQ(result.size("/metrics/wall_time/interval"), 2U);
  EXPECT_EQ(read("r/files/warmup-1/metrics.yml") + read("r/files/trial-4/metrics.yml"),
            "time: 1.5\ntime: 5.5\n");
}

TEST_F(Job, FilesAreKeptEvenWithABrokenMetricsYmlOrAFailure) {
  const Result result =
      run("-- sh -c 'cd /; echo w >$WATTMARK_FILES/weights; echo \"a: [\" "
          ">$WATTMARK_FILES/metrics.yml; exit 3'");
  EXPECT_EQ(read("r/files/weights"), "w\n");
  EXPECT_THAT(result.message("metrics_unreadable"), HasSubstr("metrics.yml:"));
  EXPECT_THAT(run("-- sh -c 'mkfifo $WATTMARK_FILES/metrics.yml'").codes(),
              ElementsAre("metrics_unreadable"));
}

TEST_F(Job, AMetricThatNeverAppearsIsAbsentWithAWarning) {
  const Result result = run("--metric 'loss::lower:loss=(.*)' -- true");
  EXPECT_TRUE(result.has("/absent/loss"));
  EXPECT_THAT(result.codes(), ElementsAre("metric_missing"));
}

TEST_F(Job, MarksSplitItIntoPhases) {
  write("job", R"(sleep 0.3
                  workload stamp first; wattmark mark work; workload spin 0.4
                  workload stamp second; wattmark mark "a, b"; workload spin 0.2
                  sleep 1)");
  const Result result = run("--interval 1m -- sh job");
  ASSERT_EQ(result.size("/phases"), 3U);
  EXPECT_EQ(
      result.text("/phases/0/name") + result.text("/phases/1/name") + result.text("/phases/2/name"),
      "(start)worka, b");
  const auto of_phase = [&](int phase, const char* metric) {
    return result.number(strf("/phases/{}/metrics/{}/value", phase, metric));
  };
  for (const char* metric : {"wall_time", "cpu_time"}) {
    EXPECT_NEAR(of_phase(0, metric) + of_phase(1, metric) + of_phase(2, metric),
                result.value(metric), 1e-5);
  }

  // Each mark gets a reading. The CPU time that is used until it comes may go to the wrong phase,
  // and so may a tick of each of the four times in /proc.
  const RawJournal journal(path("r"));
  const std::vector<Sample> readings = journal.host_samples("workload_cpu_s");
  double misplaced = 0.04;
  const std::vector<double> marks = journal.event_times("marked");
  for (const auto& [file, mark] : {std::pair("first", marks.at(0)), {"second", marks.at(1)}}) {
    const auto next =
        std::find_if(readings.begin(), readings.end(),
                     [after = mark](const Sample& reading) { return reading.time >= after; });
    misplaced += (next != readings.end() ? next->time : journal.end()) - journal.stamp(path(file));
  }
  EXPECT_THAT(readings, Not(IsEmpty()));
  EXPECT_GT(of_phase(1, "cpu_time"), 0.4 - misplaced);
  EXPECT_GT(of_phase(2, "cpu_time"), 0.2 - misplaced);
  EXPECT_EQ(sh("wattmark mark outside").status, 0);
}

TEST_F(Job, ATimeOutEndsEverythingThatItStarted) {
  const Result result =
      run("--timeout 1 --repeat 3 -- sh -c '(trap \"\" TERM; setsid sleep 100 &); echo begun; "
          "sleep 100'");
  EXPECT_EQ(result.text("/status"), "timeout");
  EXPECT_EQ(result.number("/exit_code"), 124);
  EXPECT_EQ(read("r/stdout.log"), "begun\n");
  EXPECT_THAT(living(), IsEmpty());
  EXPECT_EQ(run("--timeout 0.2 -- sh -c 'trap \"\" TERM; sleep 100'").number("/exit_code"), 124);
}

TEST_F(Job, ATimeOutWorksWhileNobodyReadsTheOutput) {
  sh("mkfifo stuck; exec 3<>stuck; wattmark run --out r --timeout 0.5 -- yes >stuck");
  EXPECT_EQ(show().text("/status"), "timeout");
}

class Signals : public Sandbox {
 protected:
  /// Starts a job that counts its signals, sends it some, and expects exactly one to arrive.
  void expect_once(const std::function<void(int)>& send, const std::string& status,
                   const std::string& prefix = "") {
    const int pid = start("exec wattmark run --out r --repeat 1 -- " + prefix + "workload signals");
    wait_for_text("r/stdout.log", "ready");
    send(pid);
    EXPECT_EQ(wait_for(pid).output, "ready\ngot 1\n");
    EXPECT_EQ(show().text("/status"), status);
  }
};

TEST_F(Signals, ToWattmarkAloneArePassedOnOnce) {
  expect_once([](int pid) { kill(pid, SIGTERM); }, "interrupted");
}
TEST_F(Signals, ToTheGroupArriveOnce) {
  expect_once([](int pid) { kill(-pid, SIGINT); }, "interrupted");
}
TEST_F(Signals, ForACheckpointDoNotEndTheRun) {
  expect_once([](int pid) { kill(pid, SIGUSR1); }, "ok");
}

TEST_F(Signals, ToTheGroupFollowAWorkloadThatLeftIt) {
  expect_once([](int pid) { kill(-pid, SIGTERM); }, "interrupted", "setsid ");
}

TEST_F(Signals, ToEveryProcessInTurnArriveOnce) {
  // wattmark allows the sender 50 ms, so an attempt in which this test took longer shows nothing.
  wait_until([&] {
    std::filesystem::remove_all(path("r"));
    const int pid = start("exec wattmark run --out r --repeat 1 -- workload signals");
    wait_for_text("r/stdout.log", "ready");
    const std::vector<int> others = descendants_of(pid);
    const Seconds began = boot_time();
    kill(pid, SIGTERM);
    for (const int each : others) kill(each, SIGTERM);
    const bool was_in_time = boot_time() - began < Seconds(0.05);
    const std::string output = wait_for(pid).output;
    if (!was_in_time) return false;
    EXPECT_EQ(output, "ready\ngot 1\n");
    return true;
  });
  EXPECT_EQ(show().text("/status"), "interrupted");
}

TEST_F(Signals, ThatReachTheWorkloadFirstStillInterrupt) {
  // wattmark gets its signal once it has collected the workload.
  sh("wattmark run --out r -- sh -c '(while [ -e /proc/$$ ]; do :; done; kill $PPID) & kill $$'");
  EXPECT_EQ(show().text("/status"), "interrupted");
}

TEST_F(Signals, ToEverythingCalledWattmarkArriveOnce) {
  expect_once(
      [](int pid) {
        for (const int each : descendants_of(pid)) {
          if (read_attribute(strf("/proc/{}/cmdline", each)).value().find("wattmark") !=
              std::string::npos)
            kill(each, SIGTERM);
        }
        kill(pid, SIGTERM);
      },
      "interrupted");
}

TEST_F(Signals, EndTheTrialsAndKeepTheResult) {
  const int pid =
      start("exec wattmark run --out r --repeat 5 -- sh -c 'echo ready; exec sleep 100'");
  wait_for_text("r/stdout.log", "ready");
  kill(pid, SIGTERM);
  EXPECT_EQ(wait_for(pid).status, 143);
  EXPECT_EQ(show().number("/trials/started"), 1);
  EXPECT_GT(show().value("wall_time"), 0);
}

}  // namespace
}  // namespace wattmark::test

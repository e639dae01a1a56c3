// The job runs as it would alone.

#include <csignal>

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
  const Result result = run(
      "-- sh -c 'workload spin 0.3; (workload spin 0.2 & ) | cat; workload memory 200; sleep 0.2'");
  EXPECT_NEAR(result.value("cpu_time"), 0.65, 0.2);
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
  const Result result =
      run("-- sh -c 'sleep 0.3; wattmark mark work; workload spin 0.4; wattmark mark \"a, b\"; "
          "sleep 0.3'");
  ASSERT_EQ(result.size("/phases"), 3U);
  EXPECT_EQ(
      result.text("/phases/0/name") + result.text("/phases/1/name") + result.text("/phases/2/name"),
      "(start)worka, b");
  double seconds = 0;
  for (int i = 0; i < 3; ++i)
    seconds += result.number(strf("/phases/{}/metrics/wall_time/value", i));
  EXPECT_NEAR(seconds, result.value("wall_time"), 1e-5);
  // The rest of the CPU time is the two marks', and a half of each is inside the phase.
  EXPECT_NEAR(result.number("/phases/1/metrics/cpu_time/value"),
              (0.4 + result.value("cpu_time")) / 2, 0.1);
  EXPECT_EQ(sh("wattmark mark outside").status, 0);
}

TEST_F(Job, ATimeOutEndsEverythingThatItStarted) {
  const Result result =
      run("--timeout 0.5 --repeat 3 -- sh -c '(trap \"\" TERM; setsid sleep 100 &); echo begun; "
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
  expect_once(
      [](int pid) {
        std::vector<int> all = descendants_of(pid);
        all.insert(all.begin(), pid);
        for (const int each : all) kill(each, SIGTERM);
      },
      "interrupted");
}

TEST_F(Signals, ThatReachTheWorkloadFirstStillInterrupt) {
  sh("wattmark run --out r -- sh -c '(sleep 0.02; kill $PPID) & kill $$'");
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

// A results folder that hangs, and wattmark's own processes being killed.
//
// Each job here proves that it was not held up by finishing while the disk is still stopped, so no
// test depends on how fast the machine is. `scripts/benchmark stall` measures the longest pause.

#include <rapidcheck.h>
#include <sys/mount.h>

#include <csignal>

#include "os/clock.hpp"
#include "os/spool.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

constexpr const char* kAwaitGo = "echo $$ >pid; until [ -e go ]; do sleep 0.02; done";

int child_named(int parent, const std::string& name) {
  for (const ProcessFacts& process : processes_below(parent)) {
    if (process.name == name && !process.ended) return process.pid;
  }
  return 0;
}

TEST(Spool, GivesWhatWasPushedOrSaysHowMuchIsLost) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::string, uint8_t>>& steps) {
    Spool spool(64);
    std::string pushed;
    size_t position = 0;
    for (const auto& [bytes, wanted] : steps) {
      spool.push(bytes);
      pushed += bytes;
      std::string buffer(wanted, '\0');
      const Spool::Part part = spool.peek(buffer);
      RC_ASSERT(part.lost == std::max<size_t>(pushed.size() - position, 64) - 64);
      position += part.lost;
      RC_ASSERT(std::string(part.bytes) == pushed.substr(position, wanted));
      position += part.bytes.size();
      spool.remove(part);
      RC_ASSERT(wait_until_readable(spool.descriptor(), Seconds(0)) == (position < pushed.size()));
    }
  }));
}

/// `disk` is a file system that answers only while its server is not stopped.
class RootStalls : public Sandbox {
 protected:
  void SetUp() override {
    use_gpus("gpus=2 watts=100");
    server_ = start("mkdir real disk; exec bindfs -f real disk");
    wait_until([&] { return sh("mountpoint disk").status == 0; });
  }
  void TearDown() override {
    release();
    umount2(path("disk").c_str(), MNT_DETACH);
  }

  /// Starts a run, stops the disk, and only then lets the job do `script`.
  int run_in_stall(const std::string& options, const std::string& script) {
    write("job", strf("{}\n{}\ntouch done\n", kAwaitGo, script));
    const int pid =
        start(strf("exec wattmark run --out disk/r {} -- sh job >passed 2>said", options));
    stall_once_started();
    return pid;
  }
  void stall_once_started() const {
    wait_until([&] { return exists("pid"); });
    kill(server_, SIGSTOP);
    write("go", "");
  }
  void wait_for_job() {
    wait_until([&] { return exists("done"); });
  }
  void release() const { kill(server_, SIGCONT); }

 private:
  int server_ = 0;
};

TEST_F(RootStalls, TheJobItsOutputAndItsClockDoNotWait) {
  const int pid = run_in_stall("--metric 'n::higher:^(\\d+)$' --interval 100ms",
                               "wattmark mark work; seq 400000; sleep 2; workload stamp stamp");
  wait_for_job();
  wait_for_text("said", "whose disk does not answer");
  EXPECT_TRUE(read("passed") == sh("seq 400000").output);
  release();
  EXPECT_EQ(wait_for(pid).status, 0);
  const Result result = show("real/r");
  const RawJournal journal(path("real/r"));
  EXPECT_LT(journal.end() - journal.stamp(path("stamp")), 1) << "the stall lasted 2 s longer";
  EXPECT_LT(longest_step(journal.gpu_samples("power_w")), 1.5);
  expect_steady_power(result, 200);
  EXPECT_EQ(result.value("n"), 400000);
  EXPECT_TRUE(read("real/r/stdout.log") == read("passed"));
  EXPECT_THAT(result.codes("notes"), Contains("disk_stalled"));
  EXPECT_THAT(result.codes(), Not(Contains("output_not_saved")));
}

TEST_F(RootStalls, ASweepThatIsStoppedDuringOneStillCleansUp) {
  write("job", strf("{}\n", kAwaitGo));
  const int pid = start(
      "exec wattmark sweep --out disk/s --param x=1,2 --cleanup 'echo clean {x} >log' -- sh job "
      "2>said");
  stall_once_started();
  wait_for_text("said", "whose disk does not answer");
  kill(pid, SIGTERM);
  wait_for_text("log", "clean");
  EXPECT_EQ(wait_for(pid).status, 128 + SIGTERM);
}

TEST_F(RootStalls, TheTimeOutIsEnforced) {
  const int pid = run_in_stall("--timeout 3s", "wattmark mark work; exec sleep 100");
  wait_until([&] { return !process_facts(std::stoi(read("pid"))); });
  release();
  EXPECT_EQ(wait_for(pid).status, 124);
  EXPECT_NEAR(show("real/r").value("wall_time"), 3.5, 0.5);
}

TEST_F(RootStalls, MemoryStaysBoundedAndTheHoleIsReported) {
  const int pid = run_in_stall("", "workload output 200; echo last");
  wait_for_job();
  wait_for_text("said", "whose disk does not answer");
  // AddressSanitizer's own memory is about as much as this allows.
#ifndef __SANITIZE_ADDRESS__
  std::vector<ProcessFacts> ours = processes_below(pid);
  ours.push_back(process_facts(pid).value());
  for (const ProcessFacts& process : ours) EXPECT_LT(process.resident.value, 100e6) << process.name;
#endif
  release();
  wait_for(pid);
  EXPECT_EQ(std::filesystem::file_size(path("passed")), (200U << 20) + 5);
  EXPECT_THAT(show("real/r").codes(), Contains("output_not_saved"));
  const std::string saved = read_file(path("real/r/stdout.log"), size_t{20} << 20);
  EXPECT_TRUE(saved.ends_with("x\nlast\n"));
  const size_t marker = saved.find("\n[wattmark: ");
  ASSERT_NE(marker, std::string::npos);
  const size_t marker_size = saved.find("]\n", marker) + 2 - marker;
  EXPECT_EQ(saved.size() - marker_size + std::stoul(saved.substr(marker + 12, 20)),
            (200U << 20) + 5);
}

TEST_F(RootStalls, ASignalEndsTheWaitAndTheRunIsSavedLater) {
  const int pid = run_in_stall("", "sleep 1; echo result");
  wait_for_text("said", "whose disk does not answer");
  kill(pid, SIGTERM);
  EXPECT_EQ(wait_for(pid).status, 128 + SIGTERM);
  release();
  wait_until([] { return !::testing::Value(living(), Contains("wm-writer")); });
  EXPECT_EQ(read("real/r/stdout.log"), "result\n");
  expect_steady_power(show("real/r"), 200);
}

using NvmlKills = Sandbox;

TEST_F(NvmlKills, TheJobAndItsOutputOutliveAnyOneOfOurProcesses) {
  use_gpus("watts=100");
  for (const std::string name : {"wattmark", "wm-output", "wm-writer", "wm-memory",
                                 "wm-cpu-sampler", "wm-gpu-sampler", "wm-follower"}) {
    SCOPED_TRACE(name);
    sh("rm -rf r go done");
    const int pid =
        start(strf("exec wattmark run --out r --csv rows -- sh -c 'echo 0; {}; seq 200000; touch "
                   "done' >passed",
                   kAwaitGo));
    wait_for_text("r/stdout.log", "0");
    const int victim = name == "wattmark" ? pid : child_named(pid, name);
    ASSERT_GT(victim, 0);
    kill(victim, SIGKILL);
    wait_until([&] { return !is_living(victim); });
    write("go", "");
    EXPECT_EQ(wait_for(pid).status, victim == pid ? 128 + SIGKILL : 0);
    wait_until([] { return living().empty(); });
    EXPECT_TRUE(exists("done"));
    EXPECT_TRUE(read("passed") == sh("seq 0 200000").output);
    if (victim == pid) continue;
    EXPECT_TRUE(read("r/stdout.log") == read("passed"));
    EXPECT_EQ(show().text("/status"), "ok");
  }
}

using Stops = Sandbox;

TEST_F(Stops, AStoppedSupervisorHoldsNoOutputUpAndLeavesNoStaleMetric) {
  const int pid =
      start(strf("exec wattmark run --out r --metric 'n::lower:n=(\\d+)' -- sh -c 'echo n=1; {}; "
                 "workload output 80; echo n=2; touch done' >passed",
                 kAwaitGo));
  wait_for_text("r/stdout.log", "n=1");
  kill(pid, SIGSTOP);
  write("go", "");
  wait_until([&] { return read_end(path("passed"), 4) == "n=2\n"; });
  kill(pid, SIGCONT);
  wait_for(pid);
  const Result result = show();
  if (result.has("/metrics/n")) {
    EXPECT_EQ(result.value("n"), 2);
  } else {
    EXPECT_THAT(result.message("metric_missing"), HasSubstr("faster than it could be searched"));
  }
}

using LostFolder = Sandbox;

TEST_F(LostFolder, IsSavedAgainWhole) {
  for (const char* harm :
       {"rm -r top", "mv top/r moved", "rm top/r/events.jsonl top/r/stdout.log"}) {
    SCOPED_TRACE(harm);
    sh("rm -rf top moved");
    const Finished finished =
        sh(strf("wattmark run --out top/r --repeat 2 -- sh -c 'echo before; [ -e once ] || {}; "
                "touch once; echo after'; rm once",
                harm));
    EXPECT_THAT(finished.errors, HasSubstr("Saved in top/r"));
    const Result result = show("top/r");
    EXPECT_EQ(result.text("/status"), "ok");
    EXPECT_EQ(result.size("/metrics/wall_time/values"), 2U);
    EXPECT_THAT(result.codes(), Contains("folder_lost"));
    EXPECT_EQ(read("top/r/stdout.log"), "before\nafter\nbefore\nafter\n");
  }
}

TEST_F(LostFolder, NeverReplacesTheRunThatTookItsPlace) {
  const Finished finished =
      sh("mkdir tmp; TMPDIR=$PWD/tmp wattmark run --out r --name outer -- sh -c 'rm -r r; wattmark "
         "run --quiet --out r --name inner -- true'");
  EXPECT_EQ(show().text("/name"), "inner");
  EXPECT_THAT(finished.errors, HasSubstr("Saved in " + path("tmp/wattmark-run-").string()));
  EXPECT_EQ(show("tmp/wattmark-run-*").text("/name"), "outer");
}

TEST_F(LostFolder, IsNotCalledSavedIfThereIsNowhereToPutIt) {
  const Finished finished =
      sh("TMPDIR=/proc wattmark run --out r -- sh -c 'rm -r r; touch r; exit 3'");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.errors, HasSubstr("nothing was saved"));
  EXPECT_THAT(finished.errors, Not(HasSubstr("Saved in")));
}

}  // namespace
}  // namespace wattmark::test

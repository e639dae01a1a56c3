// The CPU time and the memory of a job that is several processes, and runs of very many parts.

#include <csignal>

#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

using Tree = Sandbox;

TEST_F(Tree, WorkersOfAForkserverCount) {
  write("job.py", R"(import multiprocessing, time
def work():
    while time.process_time() < 0.5: pass
if __name__ == '__main__':
    workers = [multiprocessing.get_context('forkserver').Process(target=work) for _ in range(2)]
    for worker in workers: worker.start()
    for worker in workers: worker.join()
)");
  const Result result = run("-- python3 job.py");
  EXPECT_GT(result.value("cpu_time"), 0.96);
  EXPECT_NEAR(result.value("cpu_energy"), 3.5 * result.value("cpu_time"), 1e-6);
}

TEST_F(Tree, ADaemonsWorkCountsInTheTrialThatItWasDoneFor) {
  write("daemon", "while read -r seconds <orders; do workload spin $seconds; echo >answers; done");
  write("job",
        "[ -p orders ] || { mkfifo orders answers; setsid -f sh daemon >/dev/null 2>&1; }\n"
        "echo 0.4 >orders; read -r answer <answers");
  const Result result = run("--repeat 3 -- sh job");
  // /proc rounds four times down to ticks of 10 ms, at each end.
  for (int trial = 0; trial < 3; ++trial)
    EXPECT_NEAR(result.number(strf("/metrics/cpu_time/values/{}", trial)), 0.5, 0.15) << trial;
}

TEST_F(Tree, ChildrenThatNobodyWaitsForCount) {
  // The child stays until a sampler has certainly seen it.
  write("job.py", R"(import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
if os.fork() == 0:
    while time.process_time() < 1: pass
    time.sleep(2)
    os._exit(0)
try: os.wait()
except ChildProcessError: pass
)");
  EXPECT_NEAR(run("-- python3 job.py").value("cpu_time"), 1.3, 0.35);
}

TEST_F(Tree, MemoryIsAddedUpWithSharedPagesCountedOnce) {
  write("job.py", R"(import os, sys, time
shared = b'x' * (int(sys.argv[1]) << 20)
for _ in range(4):
    if os.fork() == 0:
        own = b'y' * (int(sys.argv[2]) << 20)
        while not os.path.exists('go'): time.sleep(0.05)
        os._exit(0)
for _ in range(4): os.wait()
)");
  const int pid = start("exec wattmark run --out r -- python3 job.py 100 50");
  wait_until(
      [&] { return sh("awk -F, '$6 > 3e8' r/cpu-samples.csv | grep -v time_s").status == 0; });
  write("go", "");
  const Finished finished = wait_for(pid);
  const Result result = show();
  EXPECT_NEAR(result.value("tree_memory_max") / 0x1p20, 315, 30);
  EXPECT_NEAR(result.value("max_rss") / 0x1p20, 160, 12);
  EXPECT_THAT(finished.errors, ::testing::ContainsRegex("peak memory [23][0-9][0-9] MiB"));
}

class ManyPhases : public Sandbox {
 protected:
  static StoredRun with_phases(int count, double seconds, std::vector<StoredGpu> gpus) {
    StoredRun run{.gpus = std::move(gpus), .trials = {{.seconds = count * seconds}}};
    for (int i = 0; i < count; ++i)
      run.events.push_back({i * seconds, strf(R"("event": "marked", "name": "step {}")", i)});
    return run;
  }
};

TEST_F(ManyPhases, EachKeepsItsOwnFigures) {
  store_run(path("r"), with_phases(3000, 2, {StoredGpu{}}));
  const Result result = show();
  ASSERT_EQ(result.size("/phases"), 3000U);
  EXPECT_NEAR(result.number("/phases/2999/metrics/energy/value"), 800, 1e-6);
  EXPECT_THAT(result.codes(), IsEmpty());
}

TEST_F(ManyPhases, ThosePastTheLimitAreAddedTogether) {
  store_run(path("r"), with_phases(100010, 0.001, {}));
  const std::string text = sh("wattmark show r").output;
  EXPECT_THAT(text, HasSubstr("and 99993 more"));
  EXPECT_THAT(text, HasSubstr("A run may have 100000 names of phases"));
}

TEST_F(ManyPhases, ThoseUnderASecondGetAWarning) {
  StoredRun run = with_phases(2, 0.3, {StoredGpu{}});
  run.trials[0].seconds = 10;
  store_run(path("r"), run);
  EXPECT_THAT(show().message("too_short"), HasSubstr("The phase 'step 0' took under a second"));
}

TEST_F(ManyPhases, ASignalEndsASummaryThatTakesLongAndTheJournalIsWhole) {
  // The job adds a file of holes to the journal, which takes minutes to read.
  const int pid = start(
      "exec wattmark run --out r -- sh -c 'truncate -s 500G r/huge-samples.csv; touch "
      "r/huge-events.jsonl'");
  wait_for_text("r/events.jsonl", "run_ended");
  wait_until([] { return living() == std::vector<std::string>{"wattmark"}; });
  kill(pid, SIGTERM);
  EXPECT_EQ(wait_for(pid).status, 128 + SIGTERM);
  sh("rm r/huge-*");
  EXPECT_EQ(show().text("/status"), "ok");
}

using NotFinite = Sandbox;

TEST_F(NotFinite, AMetricThatTurnsToNanGetsAWarning) {
  const std::string documented =
      sh(strf("grep -m1 -o \"'loss::[^']*'\" '{}/docs/run.md' | tr -d '\\n'", source_folder()))
          .output;
  for (const char* text : {"nan", "inf", "NaN", "-inf"}) {
    sh("rm -rf r");
    const Result result =
        run(strf("--metric {} -- printf 'loss=0.5\\nloss={}\\n'", documented, text));
    EXPECT_THAT(result.message("metric_not_finite"), HasSubstr(text));
    EXPECT_FALSE(result.has("/metrics/loss")) << text;
  }
  sh("rm -rf r");
  EXPECT_THAT(
      run("--metric 'loss::lower:loss=([0-9.]+)' -- printf 'loss=0.5\\nloss=nan\\n'").codes(),
      ElementsAre("metric_not_finite"));
  sh("rm -rf r");
  EXPECT_THAT(run("--metric 'loss::lower:loss=([0-9.]+)' --metric 'n::lower:([0-9]+)' -- printf "
                  "'loss=info nan\\nloss=0.5\\n'")
                  .codes(),
              IsEmpty());
}

}  // namespace
}  // namespace wattmark::test

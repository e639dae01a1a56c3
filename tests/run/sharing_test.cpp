// Real jobs that share a node: two users' jobs, and the ranks of one. Slurm's variables are set by
// hand here, and cluster/accounting_test.cpp has the real srun.

#include <csignal>

#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

using Sharing = Sandbox;

TEST_F(Sharing, TwoRealJobsGetSharesInProportionToTheirLoads) {
  use_rapl(100);
  // Each lasts until both have done their work, so that they cover the same time.
  write("job", "workload spin $1; echo done >$2; workload await $3 done\n");
  sh("wattmark run --out s/light -- sh job 0.7 a b & wattmark run --out s/heavy -- sh job 2.1 b a; "
     "wait");
  const Result light = show("s/light");
  const Result heavy = show("s/heavy");
  EXPECT_NEAR(heavy.value("cpu_energy_own") / light.value("cpu_energy_own"), 3, 0.3);
  EXPECT_LT(heavy.value("cpu_energy_own") + light.value("cpu_energy_own"),
            show("s").value("energy"));
  for (const Result* job : {&light, &heavy}) {
    EXPECT_NEAR(job->value("cpu_energy_own") + job->value("cpu_energy_others") +
                    job->value("cpu_energy_idle"),
                job->value("cpu_energy"), 1e-6);
    EXPECT_EQ(job->value("energy"), job->value("cpu_energy"));
  }
  EXPECT_THAT(sh("wattmark show s/light").output,
              ::testing::ContainsRegex("Own share +[0-9.]+ J +estimated"));
}

TEST_F(Sharing, WithoutASensorThereAreNoSharesAndTheJobIsChargedItsEstimate) {
  const Result result = run("--charge own -- workload spin 0.1");
  EXPECT_EQ(result.value("energy_own"), result.value("energy"));
  EXPECT_THAT(result.text("/absent/cpu_energy_others"), HasSubstr("estimate"));
}

class Ranks : public Sandbox {
 protected:
  /// `./ranks N SCRIPT` runs the script as each rank, and leaves its status in status-RANK.
  Ranks() {
    write("ranks", strf(R"sh(#!/bin/bash
export SLURM_JOB_ID={} SLURM_STEP_ID=0 SLURM_NODEID=1 SLURMD_NODENAME=n7 SLURM_CPUS_PER_TASK=1
export SLURM_STEP_TASKS_PER_NODE="1,$1(x2)" SLURM_STEP_NUM_TASKS=$((1 + 2 * $1))
for ((i = 0; i < $1; i++)); do
  (SLURM_LOCALID=$i SLURM_PROCID=$((i + 1)) bash -c "$2"; echo $? >status-$i) &
done
wait
)sh",
                        getpid()));
    sh("chmod +x ranks");
  }

  std::string statuses() { return sh("cat status-* | xargs").output; }
};

using NvmlRanks = Ranks;

TEST_F(Ranks, MakeOneRunAndOneSummaryWithAllTheirCpuTimeAndEachHasItsOwnStatus) {
  write("job",
        "sleep 0.$((SLURM_LOCALID * 3)); workload spin 0.2; echo out; exit $((SLURM_LOCALID * 3))");
  const Finished finished = sh("./ranks 3 'wattmark run --out r-%j-%N -- sh job'");
  EXPECT_EQ(statuses(), "0 3 6\n");
  EXPECT_EQ(finished.output, "out\nout\nout\n");
  const std::string folder = strf("r-{}-n7", getpid());
  EXPECT_EQ(sh("ls -d r-*").output, folder + '\n');
  EXPECT_EQ(finished.errors.find("Saved in"), finished.errors.rfind("Saved in"));
  EXPECT_THAT(finished.errors, HasSubstr("3 ranks"));
  const Result result = show(folder);
  EXPECT_EQ(result.text("/status"), "failed");
  EXPECT_EQ(result.number("/slurm/cpus"), 3);
  EXPECT_GE(result.value("wall_time"), 0.8);
  EXPECT_NEAR(result.value("cpu_time"), 0.7, 0.1);
  EXPECT_THAT(result.message("rank_failed"), HasSubstr("rank 3 exited with 6"));
}

TEST_F(NvmlRanks, TheDriverIsOpenedOnceForAllTheirGpusAndEachCommandSeesOnlyItsOwn) {
  use_gpus("gpus=4 watts=200 log=calls");
  sh("./ranks 2 'CUDA_VISIBLE_DEVICES=$((SLURM_LOCALID + 2)) wattmark run --out r -- "
     "sh -c \"sleep 0.5; printenv CUDA_VISIBLE_DEVICES >seen-$SLURM_LOCALID\"'");
  EXPECT_EQ(read("seen-0") + read("seen-1"), "2\n3\n");
  EXPECT_EQ(sh("grep -c nvmlInit calls").output, "1\n");
  const Result result = show();
  EXPECT_EQ(result.size("/gpus"), 2U);
  EXPECT_NEAR(result.value("gpu_energy"), 400 * result.value("wall_time"), gpu_uncertainty(result));
}

TEST_F(Ranks, ThatCannotSeeEachOthersGpusAreMeasuredApartAndSaySo) {
  const Finished finished =
      sh("SLURM_GPUS_ON_NODE=2 CUDA_VISIBLE_DEVICES=0 ./ranks 2 'wattmark run --out s/r/ -- true'");
  EXPECT_EQ(sh("ls s").output, "r\nr-rank2\n");
  EXPECT_THAT(finished.errors, HasSubstr("--gpus-per-node"));
}

TEST_F(Ranks, ThatAskForFoldersOfTheirOwnGetThem) {
  sh("./ranks 2 'wattmark run --out s/$SLURM_PROCID -- true; wattmark run --out s/t%t -- true'");
  EXPECT_EQ(sh("ls s | xargs").output, "1 2 t1 t2\n");
}

TEST_F(Ranks, KeepInStepOverTrialsAndOverSeveralCommandsAndAllCanMark) {
  write("job",
        "echo >>ran-$SLURM_LOCALID; wattmark mark of-$SLURM_LOCALID; sleep 0.$SLURM_LOCALID");
  sh("./ranks 2 'wattmark run --out a --repeat 3 -- sh job && wattmark run --out b -- sh job'");
  EXPECT_EQ(statuses(), "0 0\n");
  EXPECT_EQ(read("ran-0") + read("ran-1"), std::string(8, '\n'));
  EXPECT_EQ(show("a").number("/trials/counted"), 3);
  EXPECT_EQ(show("b").number("/slurm/ranks"), 2);
  EXPECT_THAT(sh("wattmark show b").output, HasSubstr("of-1"));
}

TEST_F(Ranks, ATimeoutEndsThemAll) {
  sh("./ranks 2 'wattmark run --out r --timeout 300ms -- sleep 100'");
  EXPECT_EQ(statuses(), "124 124\n");
  EXPECT_THAT(living(), IsEmpty());
}

TEST_F(Ranks, AFailedLeaderDoesNotWaitForRanksThatWaitForIt) {
  start(
      "./ranks 2 'wattmark run --out r -- sh -c \"[ $SLURM_LOCALID = 1 ] || exit 5; "
      "workload await status-0 5\"'");
  wait_for_text("status-1", "\n");
  EXPECT_EQ(statuses(), "5 0\n");
  EXPECT_THAT(show().codes(), Contains("part_of_job"));
  EXPECT_TRUE(show().is_partial("energy"));
}

TEST_F(Ranks, OutliveALeaderThatIsKilledAndPassOnTheirOwnSignals) {
  const int all = start(
      "./ranks 2 'echo $$ >pid-$SLURM_LOCALID; exec wattmark run --out r -- "
      "sh -c \"exec workload signals >said-$SLURM_LOCALID\"'");
  for (const char* file : {"said-0", "said-1"}) wait_for_text(file, "ready");
  kill(std::stoi(read("pid-0")), SIGKILL);
  kill(std::stoi(read("pid-1")), SIGTERM);
  wait_for(all);
  EXPECT_EQ(read("said-1"), "ready\ngot 1\n");
  EXPECT_EQ(statuses(), "137 0\n");
}

TEST_F(Ranks, NoneStartsIfTheLeaderCannotMakeTheRun) {
  write("r/old", "");
  EXPECT_THAT(sh("./ranks 2 'wattmark run --out r -- touch ran'").errors, HasSubstr("not empty"));
  EXPECT_EQ(statuses(), "125 125\n");
  EXPECT_FALSE(exists("ran"));
}

TEST_F(Ranks, OneThatIsAloneInUsingWattmarkStillRuns) {
  sh("./ranks 2 '[ $SLURM_LOCALID = 1 ] || wattmark run --out a -- true' & "
     "sed s/STEP_ID=0/STEP_ID=1/ ranks >other; "
     "bash other 2 '[ $SLURM_LOCALID = 0 ] || wattmark run --out b -- true'; wait");
  for (const char* folder : {"a", "b"}) EXPECT_EQ(show(folder).text("/status"), "ok");
}

TEST_F(Ranks, ThatMissEachOtherAllRunAndGetFoldersOfTheirOwn) {
  sh("./ranks 3 '[ $SLURM_LOCALID != 0 ] || { workload await status-1 0; workload await status-2 "
     "0; }; "
     "wattmark run --out s/r -- true'");
  EXPECT_EQ(statuses(), "0 0 0\n");
  EXPECT_EQ(show("s").size("/runs"), 3U);
  EXPECT_THAT(show("s/r-rank1").message("ranks_apart"), HasSubstr("leaves out 2 ranks"));
}

TEST_F(Ranks, OneWhoseWattmarkIsKilledMakesTheFiguresPartial) {
  sh("./ranks 2 'unset SLURM_CPUS_PER_TASK; SLURM_CPUS_ON_NODE=6 wattmark run --out r -- "
     "sh -c \"[ $SLURM_LOCALID = 0 ] || kill -9 \\$PPID\"'");
  EXPECT_EQ(statuses(), "0 137\n");
  EXPECT_TRUE(show().is_partial("cpu_time"));
  EXPECT_EQ(show().number("/slurm/cpus"), 6);
}

TEST_F(Ranks, ThatLoseTheirLeaderBeforeTheLastTrialDoNotClaimSuccess) {
  EXPECT_THAT(sh("./ranks 2 'wattmark run --out r --repeat 3 -- "
                 "sh -c \"[ $SLURM_LOCALID = 1 ] || kill -9 \\$PPID\"'")
                  .errors,
              HasSubstr("with 2 trials to go"));
  EXPECT_EQ(statuses(), "137 125\n");
}

TEST_F(Sharing, OutTakesSlurmsNamesOnlyInAJob) {
  sh("wattmark run --out 's/%j' -- true; SLURM_JOB_ID=12 SLURM_ARRAY_JOB_ID=9 "
     "SLURM_ARRAY_TASK_ID=3 SLURMD_NODENAME=n1 wattmark run --out 's/%j_%A_%a_%N_50%' -- true");
  EXPECT_EQ(sh("LC_ALL=C ls s").output, "%j\n12_9_3_n1_50%\n");
}

}  // namespace
}  // namespace wattmark::test

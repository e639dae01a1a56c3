// Real programs that are made to have one fault each, or none, beside stand-in GPUs. Advice needs
// 30 s, so the jobs of one test run side by side.

#include <linux/magic.h>
#include <sys/statfs.h>

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class SlowAdvice : public Sandbox {
 protected:
  /// The cards draw 60 W when idle and 300 W when busy. `go` starts their load, and `spin` keeps a
  /// CPU busy for some seconds.
  void launch(const std::string& name, const std::string& gpus, const std::string& script,
              const std::string& variables = "") {
    use_gpus(strf("watts=60 busy=300 memory_gib=60 clock={}.clock {}", name, gpus));
    write(name + ".sh", strf("go() {{ workload stamp {}.clock; }}\n"
                             "spin() {{ timeout $1 sh -c 'while :; do :; done'; }}\n{}\ntrue\n",
                             name, script));
    started_.push_back(start(strf("{0} wattmark run --out {1} -- sh {1}.sh", variables, name)));
  }

  void wait_for_all() {
    for (const int pid : started_) {
      const Finished finished = wait_for(pid);
      EXPECT_EQ(finished.status, 0) << finished.errors;
    }
  }

  void expect_waste(const std::string& name, const std::string& code, double joules) {
    const Result run = show(name);
    ASSERT_THAT(run.codes("advice"), ElementsAre(code));
    EXPECT_NEAR(run.number("/advice/0/energy"), joules, joules * 0.1)
        << run.text("/advice/0/message");
    std::printf("%s: %.0f J against %.0f J\n", code.c_str(), run.number("/advice/0/energy"),
                joules);
  }

 private:
  std::vector<int> started_;
};

// Six bursts of 2 s, with five pauses of 4 s between them.
const std::string kInBursts = "on=2 off=4 length=32";
constexpr double kJoulesInPauses = 60 * 5 * 4;

TEST_F(SlowAdvice, EachRuleFiresOnAJobWithItsFault) {
  launch("idle", "gpus=4 1.length=0 2.length=0 3.length=0", "go; sleep 32");
  launch("start", "gpus=2", "sleep 16.5; go; sleep 16");
  launch("tail", "gpus=1 length=15.5", "go; sleep 33");
  launch("starved", "gpus=1 " + kInBursts, "sleep 0.5; go; spin 32");
  launch("uneven", "gpus=2 1.on=2 1.off=4 length=32", "sleep 0.5; go; sleep 32");
  launch("small", "gpus=1 memory_gib=3 tensor=0", "go; sleep 31");
  launch("greedy", "gpus=1", "go; sleep 31",
         "SLURM_JOB_ID=7 SLURM_CPUS_PER_TASK=16 SLURM_MEM_PER_NODE=200000 "
         "SLURM_JOB_START_TIME=$(date +%s) SLURM_JOB_END_TIME=$(($(date +%s) + 86400))");
  wait_for_all();
  expect_waste("idle", "gpu_idle", 3 * 60 * show("idle").value("wall_time"));
  expect_waste("start", "slow_start", 2 * 60 * 16.5);
  expect_waste("tail", "slow_start", 60 * (show("tail").value("wall_time") - 15.5));
  expect_waste("starved", "gpu_starved", kJoulesInPauses);
  EXPECT_THAT(show("starved").text("/advice/0/message"), HasSubstr("waited for the CPU"));
  expect_waste("uneven", "gpu_imbalance", kJoulesInPauses);
  EXPECT_THAT(show("small").codes("advice"),
              ElementsAre("tensor_cores_unused", "gpu_memory_spare"));
  EXPECT_THAT(show("greedy").codes("advice"),
              ElementsAre("cpus_unused", "request_too_large", "request_too_large"));
}

TEST_F(SlowAdvice, AJobThatReadsFromTheDiskIsToldSo) {
  struct statfs disk {};
  if (statfs(path("").c_str(), &disk) == 0 && disk.f_type == TMPFS_MAGIC)
    GTEST_SKIP() << "TMPDIR is not on a disk";
  ASSERT_EQ(sh("head -c 256M /dev/urandom >data && sync data").status, 0);
  launch("reads", "gpus=1 " + kInBursts,
         "sleep 0.5; go; timeout 32 sh -c 'while dd if=data of=/dev/null iflag=direct bs=256k "
         "2>/dev/null; do :; done'");
  wait_for_all();
  expect_waste("reads", "io_bound", kJoulesInPauses);
}

TEST_F(SlowAdvice, AJobWithMoreThreadsThanCpusIsToldSo) {
  launch("crowded", "gpus=1 " + kInBursts, "sleep 0.5; go; spin 32 & spin 32 & spin 32; wait",
         "taskset -c $(taskset -cp $$ | sed -E 's/.*[ ,-]//')");
  wait_for_all();
  EXPECT_THAT(show("crowded").text("/advice/0/message"), HasSubstr("more threads were waiting"));
}

TEST_F(SlowAdvice, TenWellBehavedJobsGetNone) {
  const std::vector<std::array<std::string, 4>> jobs{
      {"steady", "gpus=1", "go; sleep 32"},
      {"eight-cards", "gpus=8", "go; sleep 32"},
      {"short-start-and-tail", "gpus=2 length=28", "sleep 3; go; sleep 30"},
      {"epochs-with-pauses", "gpus=1 on=6 off=1",
       "go; for i in 1 2 3 4 5; do wattmark mark epoch; sleep 7; done"},
      {"a-little-uneven", "gpus=2 0.use=95 1.use=80", "go; sleep 32"},
      {"moderate-use", "gpus=1 use=70", "go; sleep 32"},
      {"busy-cpu", "gpus=1", "go; spin 32"},
      {"checkpoints", "gpus=1",
       "go; for i in $(seq 16); do dd if=/dev/zero of=saved bs=1M count=40 conv=fsync; sleep 2; "
       "done"},
      {"no-gpu", "gpus=0", "for i in $(seq 32); do workload spin 0.1; sleep 1; done"},
      {"right-request", "gpus=1", "go; sleep 32",
       "SLURM_JOB_ID=7 SLURM_CPUS_PER_TASK=1 SLURM_MEM_PER_NODE=2000 "
       "SLURM_JOB_START_TIME=$(date +%s) SLURM_JOB_END_TIME=$(($(date +%s) + 600))"}};
  for (const auto& [name, gpus, script, variables] : jobs) launch(name, gpus, script, variables);
  wait_for_all();
  for (const auto& job : jobs) {
    EXPECT_GE(show(job[0]).value("wall_time"), 30) << job[0];
    EXPECT_THAT(show(job[0]).codes("advice"), IsEmpty()) << job[0];
  }
}

}  // namespace
}  // namespace wattmark::test

// The hooks, called as slurmd calls them. cluster/accounting_test.cpp has the real Slurm.

#include <csignal>

#include "launch/slurm_variables.hpp"
#include "support/records.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Hooks : public Sandbox {
 protected:
  Hooks() {
    configure("");
    environment.insert({{"SLURM_JOB_ID", "41"},
                        {"SLURM_JOB_UID", "65534"},
                        {"SLURM_JOB_USER", "ada"},
                        {"SLURM_JOB_ACCOUNT", "physics"},
                        {"SLURMD_NODENAME", "n1"},
                        // It is empty, so any squeue that is installed asks no real cluster.
                        {"SLURM_CONF", "/dev/null"}});
  }

  void configure(const std::string& more) {
    write("slurm.yaml", strf("results: {}\nsysfs: {}\ncarbon: fixed:360\n{}", path("jobs").string(),
                             path("sys").string(), more));
  }

  /// It must succeed, whatever happens. Returns what it printed.
  std::string hook(const std::string& which, const std::string& variables = "") {
    const Finished finished = sh(
        strf("{} wattmark slurm {} --config $PWD/slurm.yaml --state $PWD/run", variables, which));
    EXPECT_EQ(finished.status, 0) << finished.errors;
    return finished.output + finished.errors;
  }

  void begin(const std::string& variables = "") {
    EXPECT_EQ(hook("prolog", variables), "");
    wait_until([&] { return !sh("grep -rl trial_started jobs/").output.empty(); });
  }

  Result end(const std::string& variables = "SLURM_JOB_EXIT_CODE2=0:0") {
    EXPECT_EQ(hook("epilog", variables), "");
    return finished_record();
  }

  Result finished_record() {
    wait_until(
        [&] { return living().empty() || living() == std::vector<std::string>{"workload"}; });
    return show("jobs/*/65534/41-n1");
  }

  /// Waits until the recorder has taken it in.
  void set_cpu_time(const std::string& file, const std::string& text, const std::string& seen) {
    write("new", text);
    sh(strf("mkdir -p $(dirname sys/fs/cgroup/{0}); mv new sys/fs/cgroup/{0}", file));
    wait_until([&] {
      return sh(strf("cut -d, -f5 jobs/*/*/*/cpu-samples.csv | grep -x {}", seen)).status == 0;
    });
  }
};

using NvmlHooks = Hooks;
using RootHooks = Hooks;

TEST(SlurmVariables, CountsAreExpandedNodeByNode) {
  EXPECT_THAT(counts_by_node("2(x3),1"), ElementsAre(2, 2, 2, 1));
  EXPECT_THAT(counts_by_node("72"), ElementsAre(72));
  for (const char* bad : {"", "2,", "2(x)", "-1", "1(x9999999)"})
    EXPECT_THAT(counts_by_node(bad), IsEmpty()) << bad;
}

TEST_F(NvmlHooks, MeasureTheJobsOwnGpusAndItsCgroupAndChargeItsOwnShare) {
  use_gpus("gpus=4 watts=200 use=90 3.use=0");
  use_rapl(100);
  configure("interval: 100ms\nprice: 0.36EUR\n");
  begin("CUDA_VISIBLE_DEVICES=1,3 ROCR_VISIBLE_DEVICES=1,3 SLURM_JOB_CPUS_PER_NODE='1(x2)'");
  sh("sleep 1; d=sys/fs/cgroup/system.slice/slurmstepd.scope/job_41; mkdir -p $d; "
     "printf 'usage_usec 250000\\nuser_usec 1\\n' >$d/cpu.stat");
  const Result record = end("SLURM_JOB_EXIT_CODE2=3:0");
  EXPECT_EQ(record.text("/user") + record.text("/slurm/job") + record.text("/slurm/account"),
            "ada41physics");
  EXPECT_EQ(record.text("/status"), "failed");
  EXPECT_EQ(record.number("/exit_code"), 3);
  EXPECT_EQ(record.number("/gpus/0/index") * 10 + record.number("/gpus/1/index"), 13);
  const double seconds = record.value("wall_time");
  EXPECT_NEAR(record.value("gpu_energy"), 400 * seconds, gpu_uncertainty(record));
  EXPECT_NEAR(record.value("cpu_time"), 0.25, 1e-6);
  EXPECT_NEAR(record.value("energy_own"),
              record.value("gpu_energy") + record.value("cpu_energy_own") +
                  record.value("cpu_energy_idle") / record.number("/host/cpu_count"),
              1e-6);
  EXPECT_NEAR(record.value("carbon"), record.value("energy_own") / 1e4, 1e-9);

  const Result table = json("wattmark list jobs --by user --since 1d");
  EXPECT_NEAR(table.number("/groups/0/metrics/energy/value"), record.value("energy_own"), 1e-6);
  EXPECT_NEAR(table.number("/groups/0/metrics/energy_cost/value"), record.value("energy_own") / 1e7,
              1e-12);
  EXPECT_NEAR(table.number("/groups/0/gpu_hours") * 3600, 2 * seconds, 1e-6);
  if (!table.has("/groups/0/idle_partial")) {
    EXPECT_NEAR(table.number("/groups/0/idle_gpu_hours") * 3600, seconds, 0.03);
  }
  EXPECT_THAT(sh("wattmark list jobs --by user").output, HasSubstr("Idle GPU-hours"));
  EXPECT_NEAR(json("wattmark statement jobs --where account=physics").number("/energy"),
              record.value("energy_own"), 1e-6);
}

TEST_F(NvmlHooks, AJobWithoutGpusIsChargedForNone) {
  use_gpus("gpus=4");
  begin();
  EXPECT_EQ(end().size("/gpus"), 0U);
}

TEST_F(Hooks, CpuTimeAddsUpOverCgroupsThatComeAndGo) {
  configure("interval: 100ms\n");
  begin();
  const std::string file = "cpuacct/slurm/uid_65534/job_41/cpuacct.usage";
  set_cpu_time(file, "3000000000\n", "3");
  set_cpu_time(file, "1000000000\n", "4");
  sh("rm -r sys/fs/cgroup/cpuacct");
  EXPECT_NEAR(end().value("cpu_time"), 4, 1e-6);
}

TEST_F(Hooks, TheCgroupMayBeNamedByTheJobsUniqueId) {
  write("sys/fs/cgroup/system.slice/slurmstepd.scope/sEKNK/cpu.stat", "usage_usec 2000000\n");
  begin("SLURM_JOB_SLUID=sEKNK");
  EXPECT_NEAR(end().value("cpu_time"), 2, 1e-6);
}

TEST_F(Hooks, WhatWasNotSeenIsAbsentOrPartialAndNeverZero) {
  use_rapl(100);
  begin("CUDA_VISIBLE_DEVICES=GPU-0123");
  const Result record = end();
  EXPECT_FALSE(record.has("/metrics/cpu_time") || record.has("/metrics/energy_own"));
  EXPECT_THAT(record.codes(), Contains("gpu_unmeasured"));
  EXPECT_THAT(record.message("not_charged"), HasSubstr("CPU time is not known"));
  EXPECT_THAT(record.message("job_state"), HasSubstr("did not say"));
  EXPECT_FALSE(json("wattmark list jobs").has("/metrics/energy"));
}

TEST_F(Hooks, NeverFailWhateverIsWrong) {
  EXPECT_THAT(hook("epilog"), HasSubstr("was not being measured"));
  for (const char* which : {"prolog", "epilog"}) {
    EXPECT_THAT(hook(which, "SLURM_JOB_ID=../x"), HasSubstr("no SLURM_JOB_ID"));
    EXPECT_THAT(hook(strf("{} --frobnicate", which)), HasSubstr("unknown option"));
  }
  configure("colour: red\n");
  hook("prolog");
  wait_until([] { return living().empty(); });
  EXPECT_FALSE(exists("jobs"));
  EXPECT_EQ(sh("ls run").output, "");
}

TEST_F(NvmlHooks, ReturnWhileTheDriverHangsAndTheRecordSaysWhatItLacks) {
  use_gpus("gpus=2 start=hang");
  configure("driver-wait: 2s\n");
  hook("prolog", "CUDA_VISIBLE_DEVICES=0");
  // The recorder is still waiting for the driver, and gets the epilog's call later.
  const Result record = end();
  EXPECT_THAT(record.codes(), ::testing::IsSupersetOf({"sensor_hung", "part_of_job"}));
}

TEST_F(RootHooks, ReturnWhileTheDiskOfTheRecordsHangs) {
  const int server = start("mkdir real jobs; exec bindfs -f real jobs");
  wait_until([&] { return sh("mountpoint jobs").status == 0; });
  kill(server, SIGSTOP);
  EXPECT_EQ(hook("prolog"), "");
  wait_until([&] { return !sh("ls run").output.empty(); });
  EXPECT_EQ(hook("epilog"), "");
  kill(server, SIGCONT);
  wait_until([] { return !is_in("wm-recorder", living()); });
  EXPECT_THAT(show("real/*/*/41-n1").message("part_of_job"), HasSubstr("The measuring began"));
  sh("umount -l jobs");
}

TEST_F(Hooks, ARecorderEndsByItselfIfNoEpilogComes) {
  hook("prolog --give-up-after 300ms");
  wait_until([&] { return exists("jobs"); });
  const Result record = finished_record();
  EXPECT_EQ(record.text("/status"), "interrupted");
  EXPECT_THAT(record.message("part_of_job"), HasSubstr("No epilog came"));
  // The time in which it only waited is not the job's.
  EXPECT_GE(record.number("/elapsed") - record.value("wall_time"), 0.29);
}

TEST_F(Hooks, TakeNoSettingFromVariablesOrFromTheFolderThatTheyStartIn) {
  const std::string wrong = strf("results: {}\ncarbon: fixed:1\n", path("wrong").string());
  write("wattmark.yaml", wrong);
  write(".config/wattmark/config.yaml", wrong);
  write("bin/squeue", strf("#!/bin/sh\ntouch {}\n", path("wrong").string()));
  sh("chmod +x bin/squeue; git init -q .");
  begin(
      "WATTMARK_RESULTS=$PWD/wrong WATTMARK_CARBON=fixed:1 WATTMARK_NODE=other WATTMARK_TAG=a=b "
      "XDG_CONFIG_HOME=$PWD/.config SLURM_JOB_WORK_DIR=$PWD PATH=$PWD/bin:$PATH");
  const Result record = end();
  EXPECT_EQ(record.text("/carbon_source/source"), "fixed:360");
  EXPECT_EQ(record.text("/host/name"), "n1");
  EXPECT_FALSE(record.has("/tags") || exists("wrong"));
}

TEST_F(RootHooks, FollowNoLinkOrPathThatAUserControls) {
  const std::string month = "jobs/$(date +%Y-%m)";
  for (const std::string& trap : std::vector<std::string>{
           "mkdir -m 1777 jobs", "mkdir jobs; chown 65534 jobs",
           "ln -s target jobs; chown -h 65534 jobs",
           "mkdir theirs; chown 65534 theirs; ln -s ../target theirs/link; ln -s theirs/link jobs",
           strf("mkdir -p {0}; ln -s $PWD/target {0}/65534; chown -h 65534 {0}/65534", month),
           strf("mkdir -p {0}/65534; chown 65534 {0}/65534; ln -s $PWD/target {0}/65534/41-n1",
                month),
           "chown 65534 slurm.yaml", "chmod 666 slurm.yaml",
           "ln -s target run; chown -h 65534 run"}) {
    sh("rm -rf jobs theirs run target slurm.yaml; mkdir target");
    configure("");
    sh(trap);
    const std::string said = hook("prolog");
    // On a busy machine, the prolog may return before the recorder has answered.
    if (!said.empty()) {
      EXPECT_THAT(said, ::testing::ContainsRegex("must be root's|only root may")) << trap;
    }
    wait_until([] { return living().empty(); });
    EXPECT_EQ(sh("ls -A target; find . -name run.json").output, "") << trap;
  }
}

TEST_F(RootHooks, ARecordCanBeReadByItsOwnerAloneAndChangedByNeither) {
  sh("chmod 755 .; mkdir real; ln -s real jobs");
  write("sys/fs/cgroup/cpuacct/slurm/uid_65534/job_41/cpuacct.usage", "1000\n");
  begin("umask 0;");
  end();
  EXPECT_EQ(sh("umask 077; wattmark carbon fill jobs --price 1EUR; ls jobs/*/*/*/grid-fill-1.jsonl")
                .status,
            0);
  const auto as = [&](int uid, const std::string& command) {
    // Both are in one group, as users often are.
    return sh(strf("setpriv --reuid {} --regid 100 --clear-groups sh -c '{}'", uid, command))
        .status;
  };
  const std::string record = sh("echo -n jobs/*/65534/41-n1").output;
  EXPECT_EQ(as(65534, strf("find {} -type f -exec cat {{}} +", record)), 0);
  EXPECT_NE(as(1, strf("cat {}/summary.json", record)), 0);
  EXPECT_NE(as(1, strf("ls {}/..", record)), 0);
  for (const char* change :
       {"touch {}/new", "echo >>{}/events.jsonl", "mv {0} {0}-x", "chmod 777 {}/.."})
    EXPECT_NE(as(65534, fmt::format(fmt::runtime(change), record)), 0) << change;
}

}  // namespace
}  // namespace wattmark::test

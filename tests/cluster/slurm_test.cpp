#include <cmath>
#include <csignal>

#include "cluster/hosts.hpp"
#include "model/lists.hpp"
#include "support/records.hpp"

namespace wattmark::test {
namespace {

using RootSlurm = Hosts;

TEST_F(RootSlurm, AnAllocationIsMadeAndGivenBackAndItsGpusAloneAreMeasured) {
  make("slurm", 3);
  use_gpus("gpus=4");
  const Result result(sh(cluster + "cpu network --quick --rounds 1 --slurm-arg=--gres=gpu:2 "
                                   "--work-dir $PWD/work/w --out s --json")
                          .output);
  EXPECT_EQ(result.size("/missing"), 0U);
  const Result run = show("s/h3/cpu");
  EXPECT_GT(run.value("events_per_second"), 0);
  EXPECT_EQ(run.size("/gpus"), 2U);
  EXPECT_EQ(sh("ls s/*/network-to-*/network/summary.json | wc -l").output, "4\n");
  wait_until([&] { return sh("./on sw squeue -h").output.empty(); });
  expect_no_process();
}

TEST_F(RootSlurm, AJobThatSpansNodesHasOneMonitorOnEachAndOneTotal) {
  make("slurm", 2);
  use_gpus("gpus=2 watts=200");
  const Finished finished =
      sh("./on sw salloc -N2 -n4 --gres=gpu:2 wattmark cluster --slurm --carbon fixed:100 --out s "
         "--json -- srun sh -c 'sleep 2; hostname'");
  ASSERT_EQ(finished.status, 0) << finished.errors;
  EXPECT_EQ(sh("sort s/stdout.log").output, "h1\nh1\nh2\nh2\n");
  EXPECT_EQ(show("s").size("/runs"), 2U);
  // These hosts share a kernel and their cards' UUIDs, so they have two sensors in all. Those are
  // read from the first monitor's start to the last one's end.
  double first = INFINITY;
  double last = 0;
  double uncertainty = 0;
  for (const std::string run : {"s/h1/srun", "s/h2/srun"}) {
    const Result summary = show(run);
    const double start = summary.number("/boot_start") + RawJournal(path(run)).start();
    uncertainty += gpu_uncertainty(summary);
    first = std::min(first, start);
    last = std::max(last, start + summary.value("wall_time"));
  }
  const Result total(finished.output);
  EXPECT_NEAR(total.value("gpu_energy"), 400 * (last - first), uncertainty);
  EXPECT_NEAR(total.number("/job/metrics/gpu_energy/value"), total.value("gpu_energy"), 1e-6);
  EXPECT_THAT(total.codes(), ElementsAre("gpu_uuid_shared"));
  EXPECT_NEAR(total.value("carbon"), total.value("energy") / 3.6e6 * 100, 1e-6);
}

TEST_F(RootSlurm, EveryGpuOfTheJobIsMeasuredHoweverItWasAskedFor) {
  make("slurm", 2);
  use_gpus("gpus=4");
  for (const auto& [request, gpus] :
       Named<size_t>{{"-N2 --ntasks-per-node=2 --gpus-per-task=1", 4},
                     {"-N2 -n3 --gpus-per-task=1", 3},
                     {"--gpus=3", 3},
                     {"--gpus=h100:4", 4},
                     {"-N2 --gpus=4 --ntasks-per-gpu=1", 4},
                     {"-N2 --gpus-per-node=2", 4},
                     {"-N2 --gres=gpu:h100:1", 2},
                     {"-N2 --gpus-per-socket=1 --sockets-per-node=1", 2},
                     {"-N2 --gpus=2 --cpus-per-gpu=1 --mem-per-gpu=99", 2},
                     {"-N2 --exclusive --gres=gpu:1", 4}}) {
    expect_nothing_missing(
        strf("rm -rf s; ./on sw salloc {} wattmark cluster --slurm --out s --json -- printenv "
             "CUDA_VISIBLE_DEVICES",
             request));
    EXPECT_EQ(show("s/h1/printenv").size("/gpus") + show("s/h2/printenv").size("/gpus"), gpus)
        << request;
  }
  // The job's own tasks still get their own GPUs, while every GPU is being monitored.
  sh("./on sw salloc -N2 --ntasks-per-node=2 --gpus-per-task=1 wattmark cluster --slurm --out t -- "
     "srun printenv CUDA_VISIBLE_DEVICES");
  EXPECT_EQ(sh("sort t/stdout.log | xargs").output, "0 0 1 1\n");
  EXPECT_EQ(show("t/h2/srun").size("/gpus"), 2U);
}

TEST_F(RootSlurm, ANewAllocationAsksForMemoryGpusAndTime) {
  make("slurm", 2);
  write(
      "job.yaml",
      "name: job\ncommand: [sh, -c, 'scontrol show job $SLURM_JOB_ID >job; echo 1']\ntimeout: 2m\n"
      "trials: {least: 1, most: 1, budget: 5m}\nmetrics: {rate: {better: higher, regex: "
      "'(\\d+)'}}\n");
  const auto asked = [&](const std::string& arguments) {
    EXPECT_EQ(sh(cluster + "--nodes 1 " + arguments).status, 0) << arguments;
    return sh("grep -oE '(TimeLimit|MinMemory[A-Za-z]*|TresPer[A-Za-z]*)=[^ ]*' job | xargs")
        .output;
  };
  // Ten minutes to start and collect, the budget, and one trial.
  EXPECT_EQ(asked("job.yaml"), "TimeLimit=00:17:00 MinMemoryNode=0 TresPerNode=gres:gpu:2\n");
  EXPECT_THAT(asked("job.yaml --timeout 9h"), HasSubstr("TimeLimit=00:40:00"))
      << "the partition's limit";
  EXPECT_EQ(asked("job.yaml --slurm-arg=-t5 --slurm-arg=--mem-per-cpu=10 --slurm-arg=--gpus=1"),
            "TimeLimit=00:05:00 MinMemoryCPU=10M TresPerJob=gres:gpu:1\n");
}

TEST_F(RootSlurm, ReservedNodesAreUsedAndDrainedOnesAreNotWaitedFor) {
  make("slurm", 3);
  sh("./on sw scontrol create reservation reservationname=new start=now duration=60 users=root "
     "flags=maint nodes=h[2-3]");
  wait_until([&] { return sh("./on sw sinfo -h -n h2 -o %T").output == "maint\n"; });
  const Result reserved =
      expect_nothing_missing(cluster + "--slurm-arg=--reservation=new --json -- true");
  EXPECT_EQ(reserved.text("/hosts/0") + reserved.text("/hosts/1"), "h2h3");
  EXPECT_EQ(reserved.size("/hosts"), 2U);
  EXPECT_THAT(sh(cluster + "-- true").output, HasSubstr("h2, h3: it is in a reservation. Add"));
  sh("./on sw scontrol delete reservationname=new; ./on sw scontrol update node=h2 state=drain "
     "reason=fan");
  wait_until(
      [&] { return sh("./on sw sinfo -h -N -o %T | xargs").output == "idle drained idle\n"; });
  const Result drained = json(cluster + "--nodes 'h[1-2]' --out s --json -- true #", 1);
  EXPECT_THAT(hosts_in(drained, "/missing"), ElementsAre("h2"));
  EXPECT_THAT(drained.text("/missing/0/reason"), HasSubstr("Slurm has it as drained"));
  const Result job = json(cluster + "--json -- srun sleep 0.5 #");
  EXPECT_EQ(job.size("/job/nodes"), 2U);
  EXPECT_FALSE(job.has("/job/metrics/energy/partial")) << "the drained node is no part of it";
  EXPECT_EQ(json(cluster + "--slurm-arg=--exclude=h[2-3] --json -- true #").size("/hosts"), 1U);
  expect_refusal(cluster + "--nodes h2 -- true", 2, "h2: Slurm has it as drained");
  expect_refusal(cluster + "--nodes 3 -- true", 2, "only 2 can take a job");
  expect_refusal(cluster + "--nodes h9 -- true", 2, "has no node h9");
  sh("./on sw scontrol update node=h2 state=resume");
  wait_until([&] { return sh("./on sw sinfo -h -o '%D %t'").output == "3 idle\n"; });
  EXPECT_EQ(expect_nothing_missing("./on sw wattmark cluster --resume s --json").size("/hosts"),
            2U);
}

TEST_F(RootSlurm, NodesThatLackTheProgramAreSentIt) {
  make("slurm", 2);
  write("tools/sbcast",
        "#!/bin/sh\nfor last; do :; done; echo \"$last\" >sent; exec /usr/bin/sbcast \"$@\"\n");
  sh("chmod +x tools/sbcast; mkdir -p package/bin; cp \"$(command -v wattmark)\" package/bin; tar "
     "-cf package.tar package");
  environment["PATH"] = path("tools").string() + ':' + environment["PATH"];
  // The hosts would otherwise find this build on their PATH.
  const std::string command =
      strf("./on sw salloc -N2 env PATH={}:/usr/bin:/bin {} cluster --slurm --package package.tar ",
           path("tools").string(), program());
  expect_nothing_missing(command + "--work-dir $PWD/work/all --out s --json -- true");
  EXPECT_EQ(sh("ls home/*/all/*/bin/wattmark | wc -l; [ -e \"$(cat sent)\" ] || rm sent").output,
            "2\n");
  EXPECT_EQ(sh(command + "--work-dir $PWD/work/one --nodes h2 --out t -- true").status, 0);
  EXPECT_EQ(sh("ls -d home/*/one").output, "home/h2/one\n");
  EXPECT_FALSE(exists("sent")) << "its copy is removed, and it is not used for only some nodes";
}

TEST_F(RootSlurm, AJobThatSpansNodesHasTrialsMetricsWorkAndATimeout) {
  make("slurm", 2);
  use_gpus("gpus=2 watts=200");
  const std::string options =
      "--repeat 2 --warmup 1 --work 50:image --metric 'rate:image/s:higher:rate (\\d+)' ";
  const Finished finished = sh(cluster + options + "--out s -- srun sh -c 'sleep 1; echo rate 80'");
  ASSERT_EQ(finished.status, 0) << finished.errors;
  EXPECT_THAT(finished.output,
              ::testing::ContainsRegex("srun: ok, 2 trials.*on 2 nodes.*Time.*Energy.*Power.*Per "
                                       "image.*rate_per_watt.*share.*h1.*h2"));
  const Result set = show("s");
  const auto value = [&](const char* name) {
    return set.number(strf("/job/metrics/{}/values/1", name));
  };
  EXPECT_EQ(value("wall_time"), show("s/@launcher").number("/metrics/wall_time/values/1"));
  EXPECT_NEAR(show("s/h2/srun").number("/metrics/wall_time/values/1"), value("wall_time"), 1e-4);
  EXPECT_NEAR(value("energy_per_unit"), value("energy") / 50, 1e-6);
  EXPECT_NEAR(value("rate_per_watt"), 80 * value("wall_time") / value("energy"), 1e-9);
  EXPECT_FALSE(set.has("/job/metrics/energy/partial"));
  EXPECT_EQ(show("s/h1/srun").number("/trials/warmup"), 1);

  sh(cluster + options + "--out t -- srun sh -c 'sleep 1; echo rate 40'");
  EXPECT_EQ(json("wattmark gate s t --on rate", 1).number("/metrics/rate/ratio"), 0.5);

  const Result late = json(cluster + "--timeout 1s --json -- srun workload load f 600 #", 1);
  EXPECT_EQ(late.text("/job/status"), "timeout");
  expect_no_process();
}

TEST_F(RootSlurm, AJobThatFailsIsAFailedJobWithItsStatusAndItsOutput) {
  make("slurm", 2);
  const Result result =
      json(cluster + "--out s --json -- srun sh -c 'echo no data >&2; exit 7' #", 1);
  EXPECT_EQ(result.text("/job/status"), "failed");
  EXPECT_EQ(result.number("/job/exit_code"), 7);
  EXPECT_EQ(result.size("/missing"), 0U);
  EXPECT_THAT(read("s/stderr.log"), HasSubstr("no data"));
  EXPECT_EQ(show("s/h2/srun").number("/exit_code"), 7);
  EXPECT_THAT(sh("wattmark report s --output s.md; cat s.md").output,
              ::testing::ContainsRegex("failed with exit code 7.*no data"));
}

TEST_F(RootSlurm, RunAroundSrunSaysThatItMeasuredOneNodeOfThree) {
  make("slurm", 3);
  sh("./on sw salloc -N3 wattmark run --out r -- srun true");
  const Result one =
      json("./on sw salloc -N3 wattmark cluster --slurm --nodes h1 --json -- srun true #");
  EXPECT_TRUE(one.has("/job/metrics/energy/partial"));
  EXPECT_THAT(one.text("/job/warnings/0/message"), HasSubstr("h2, h3"));
  EXPECT_TRUE(show().is_partial("energy"));
  EXPECT_FALSE(show().is_partial("wall_time"));
  EXPECT_THAT(
      show().message("other_nodes"),
      ::testing::AllOf(HasSubstr("3 nodes"), HasSubstr("wattmark cluster --slurm -- srun true")));
}

TEST_F(RootSlurm, AJobOutlivesItsCoordinatorWhileTheAllocationLasts) {
  make("slurm", 2);
  write("batch",
        strf("#!/bin/sh\nwattmark cluster --slurm --out s {} &\n"
             "until [ -e began-h1 ] && [ -e began-h2 ]; do sleep 0.1; done; kill -KILL $!; wait\n"
             "touch go; wattmark cluster --resume s --json\n",
             waiting_job()));
  expect_nothing_missing("./on sw salloc -N2 sh batch");
  for (const char* host : {"h1", "h2"}) expect_job_is_home("s", host);
  expect_no_process();
}

TEST_F(RootSlurm, ScancelAndControlCKeepWhatThereIsAndLeaveNoProcess) {
  make("slurm", 2);
  const std::string job = " -- sh -c 'echo began | tee began-$WATTMARK_NODE; workload load f 600'";
  write("batch", "#!/bin/sh\nwattmark cluster --slurm --out inside" + job);
  for (const std::string set : {"inside", "outside", "keyboard"}) {
    const int pid = start(set == "inside" ? "./on sw sbatch -N2 batch"
                                          : strf("exec {}--out {}{}", cluster, set, job));
    wait_until_begun(2);
    if (set == "keyboard") kill(-pid, SIGINT);
    sh(set == "keyboard" ? "rm began-*" : "rm began-*; ./on sw scancel --user root");
    wait_for(pid);
    expect_no_process();
    EXPECT_EQ(show(set + "/h2/sh").text("/status"), "interrupted");
    EXPECT_EQ(read(set + "/h1/sh/stdout.log"), "began\n");
    EXPECT_EQ(json("wattmark outliers " + set, 1).size("/missing"), 2U);
    wait_until([&] { return sh("./on sw squeue -h").output.empty(); });
  }
}

}  // namespace
}  // namespace wattmark::test

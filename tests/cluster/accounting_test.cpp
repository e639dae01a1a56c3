// Every job on a real Slurm, through the hook that set-up installs. The GPUs and RAPL are
// stand-ins.

#include <fstream>

#include "cluster/hosts.hpp"
#include "support/records.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class RootAccounting : public Hosts {
 protected:
  ~RootAccounting() override {
    sh(R"(while read -r group; do for try in $(seq 100); do [ -e "$group" ] || break
  find "$group" -name cgroup.procs -exec cat {} + | xargs -r kill -9
  find "$group" -depth -type d -exec rmdir {} + || sleep 0.1
done; done <cgroups)");
  }

  void make_cluster(int nodes) {
    use_rapl(100);
    write("slurm.yaml", strf("results: {0}/jobs\nsysfs: {0}/work/sys\ncarbon: fixed:360\n"
                             "price: 0.36EUR\ninterval: 200ms\n",
                             path("").string()));
    write("hook", strf(R"(#!/bin/sh
export PATH='{1}' LD_LIBRARY_PATH='{2}/new' FAKE_NVML="gpus=2 watts=200 0.use=0 1.use=90 serial=${{SLURMD_NODENAME#h}}"
exec '{3}/deploy/slurm-hook.sh' --config {0}/slurm.yaml --state {0}/work/run
)",
                       path("").string(), Path(program()).parent_path().string(), fakes_folder(),
                       source_folder()));
    // The checkout may be closed to other users.
    sh("chmod +x hook; mkdir -m 1777 out; mkdir bin; cp $(command -v workload wattmark) bin; "
       "for h in h1 h2; do mkdir -p home/$h/sys; ln -s $PWD/sys/class home/$h/sys/; done");
    environment["MORE_SLURM_CONF"] = strf("Prolog={0}\nEpilog={0}", path("hook").string());
    make("slurm", nodes);
  }

  std::string as(const std::string& user) const {
    return strf(
        "./on sw setpriv --reuid {} --regid 65534 --clear-groups env -C out PATH={}:/usr/bin:/bin ",
        user, path("bin").string());
  }

  void wait_for_records() {
    wait_until([&] { return sh("./on sw squeue -h").output.empty(); }, Seconds(240));
    wait_until([] { return !is_in("wm-recorder", living()); }, Seconds(60));
  }
};

TEST_F(RootAccounting, FiftyJobsOfTwoUsersGiveRightRecordsAndATableThatAddsUp) {
  constexpr int kJobs = 50;
  const std::set<int> cancelled{2, 3, 4};
  constexpr int kRequeued = 1;
  environment["SLURM_CGROUPS"] = "1";
  environment["SLURM_REQUEUE_DELAY"] = "15";
  ASSERT_NO_FATAL_FAILURE(make_cluster(2));
  // The first four wait to be cancelled or requeued. All try to redirect the hooks.
  write("out/wattmark.yaml", strf("results: {}\n", path("out/wrong").string()));
  write("job", R"sh(#!/bin/sh
began=$(date +%s.%N); workload spin 0.$((1 + SLURM_JOB_ID % 3)); sleep 0.3
echo "$SLURMD_NODENAME ${CUDA_VISIBLE_DEVICES:--} $began $(date +%s.%N)" >$SLURM_JOB_ID.${SLURM_RESTART_COUNT:-0}
[ $SLURM_JOB_ID -gt 4 ] || [ -n "$SLURM_RESTART_COUNT" ] || sleep 200
[ $((SLURM_JOB_ID % 10)) != 0 ] || exit 7
)sh");
  const auto user_of = [](int job) { return job % 2 == 0 ? "nobody" : "daemon"; };
  const auto gpus_of = [](int job) {
    return job % 5 == 0 ? 0 : 1 + static_cast<int>(job % 12 == 11);
  };
  std::string submit = "set -e; ";
  for (int job = 1; job <= kJobs; ++job) {
    submit += strf(
        "{} WATTMARK_RESULTS=wrong WATTMARK_CARBON=fixed:1 sbatch --mem=100 -A {}-lab {} ../job\n",
        as(user_of(job)), user_of(job),
        gpus_of(job) > 0 ? strf("--gres=gpu:{}", gpus_of(job)) : "");
  }
  ASSERT_EQ(sh(submit).status, 0);
  for (int job = 1; job <= 4; ++job) wait_for_text(strf("out/{}.0", job), "\n");
  sh("./on sw scancel 2 3 4; ./on sw scontrol requeue 1");
  sh("./on sw scontrol update jobid=1 ReqNodeList=$(cut -d' ' -f1 out/1.0)");
  wait_for_records();
  // An idle node that backfill had meant for a job stays "planned" until backfill next runs.
  EXPECT_EQ(sh("./on sw sinfo -h -N -o '%T %E' | sed s/^planned/idle/").output,
            "idle none\nidle none\n");
  EXPECT_FALSE(exists("out/wrong"));

  const Result set = json("wattmark list jobs --by user --since 1d");
  // Each of the requeued job's two attempts has a record.
  ASSERT_EQ(set.size("/runs"), kJobs + 1U) << sh("ls jobs/*/* out").output;
  std::map<std::string, std::map<std::string, double>> sums;
  std::set<std::pair<int, int>> seen;
  for (size_t i = 0; i < set.size("/runs"); ++i) {
    const Result run = show(set.text(strf("/runs/{}/path", i)));
    const int job = std::stoi(run.text("/slurm/job"));
    const int restarts = run.has("/slurm/restarts") ? 1 : 0;
    SCOPED_TRACE(run.text("/path"));
    EXPECT_TRUE(seen.emplace(job, restarts).second);
    std::string node;
    std::string visible;
    double began = 0;
    double ended = 0;
    ASSERT_TRUE(std::ifstream(path(strf("out/{}.{}", job, restarts))) >> node >> visible >> began >>
                ended);
    EXPECT_EQ(run.text("/host/name"), node);
    EXPECT_EQ(run.text("/user"), user_of(job));
    EXPECT_EQ(run.text("/slurm/account"), strf("{}-lab", user_of(job)));
    std::string status = job % 10 == 0 ? "failed" : "ok";
    if (cancelled.contains(job) || (job == kRequeued && restarts == 0)) status = "interrupted";
    EXPECT_EQ(run.text("/status"), status);
    EXPECT_NEAR(run.value("cpu_time"), 0.1 * (1 + job % 3) + 0.04, 0.08);
    ASSERT_EQ(run.size("/gpus"), static_cast<size_t>(gpus_of(job)));
    if (gpus_of(job) == 1) {
      EXPECT_EQ(run.number("/gpus/0/index"), std::stoi(visible));
    }

    const double seconds = run.value("wall_time");
    // On a busy machine a recorder can be late, and must then say so.
    if (!run.is_partial("energy")) {
      EXPECT_GT(seconds + 0.1, ended - began);
    }
    double own =
        run.value("cpu_energy_own") + run.value("cpu_energy_idle") / run.number("/host/cpu_count");
    if (gpus_of(job) > 0) {
      own += run.value("gpu_energy");
      if (!run.is_partial("gpu_energy")) {
        EXPECT_NEAR(run.value("gpu_energy"), 200 * gpus_of(job) * seconds, gpu_uncertainty(run));
      }
    }
    EXPECT_NEAR(run.value("energy_own"), own, 1e-6);
    auto& sum = sums[user_of(job)];
    sum["energy"] += own;
    sum["gpu_hours"] += gpus_of(job) * seconds / 3600;
    if (gpus_of(job) > 0 && contains(visible, "0")) sum["idle_gpu_hours"] += seconds / 3600;
  }

  double all = 0;
  for (const std::string group : {"/groups/0", "/groups/1"}) {
    const std::string user = set.text(group + "/value");
    auto& sum = sums[user];
    const double energy = set.number(group + "/metrics/energy/value");
    all += energy;
    EXPECT_EQ(set.number(group + "/jobs"), kJobs / 2);
    // A recorder that is slow to end overlaps the next on its GPU, and that time counts once.
    EXPECT_NEAR(energy, sum["energy"], energy * 0.02);
    EXPECT_NEAR(set.number(group + "/metrics/carbon/value"), energy / 1e4, 1e-9);
    EXPECT_NEAR(set.number(group + "/metrics/energy_cost/value"), energy / 1e7, 1e-12);
    for (const std::string hours : {"gpu_hours", "idle_gpu_hours"})
      EXPECT_NEAR(set.number(strf("{}/{}", group, hours)), sum[hours], sum["gpu_hours"] * 0.05)
          << hours;
    // A user who asks for everything gets their own.
    const Result own = json(as(user) + "wattmark statement ../jobs --no-config");
    EXPECT_NEAR(own.number("/energy"), energy, energy * 0.02);
    EXPECT_EQ(own.number("/energy"),
              json(strf("wattmark statement jobs --where account={}-lab", user)).number("/energy"));
  }
  EXPECT_NEAR(all, set.value("energy"), 1e-6);
  EXPECT_THAT(
      run_examples("jobs/billing.md", "cd jobs"),
      ::testing::ContainsRegex("daemon +25 +26 .*nobody-lab +25 +25 .*This work's 26 runs"));
}

TEST_F(RootAccounting, WithoutCgroupsAStepsProcessesAreCountedAndItsRanksMakeOneRun) {
  ASSERT_NO_FATAL_FAILURE(make_cluster(1));
  write("rank", "workload spin 0.3; sleep 1; exit $((SLURM_PROCID * 3))");
  const Finished finished =
      sh(as("nobody") +
         "timeout 100 srun -n2 --label wattmark run --no-config --out r-%j-%N -- sh ../rank");
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.errors, HasSubstr("task 1: Exited with exit code 3"));
  EXPECT_THAT(finished.errors, Not(HasSubstr("task 0: Exited")));
  EXPECT_THAT(finished.errors, ::testing::ContainsRegex("0: Saved in r-1-h1"));
  EXPECT_THAT(finished.errors, Not(HasSubstr("\n1: ")));
  EXPECT_NEAR(show("out/r-1-h1").value("cpu_time"), 0.65, 0.05);
  wait_for_records();
  const Result record = show("jobs/*/*/1-h1");
  EXPECT_EQ(record.text("/status"), "failed");
  EXPECT_NEAR(record.value("cpu_time"), 0.75, 0.2);
}

TEST_F(RootAccounting, ASignalFromSlurmReachesEachRankOnce) {
  ASSERT_NO_FATAL_FAILURE(make_cluster(1));
  write("rank", "exec workload signals >said-$SLURM_PROCID");
  const int job =
      start(as("nobody") + "timeout 100 srun -n2 wattmark run --no-config -- sh ../rank");
  for (const char* file : {"out/said-0", "out/said-1"}) wait_for_text(file, "ready");
  sh("./on sw scancel --signal=USR1 1.0");
  EXPECT_EQ(wait_for(job).status, 0);
  EXPECT_EQ(read("out/said-0") + read("out/said-1"), "ready\ngot 1\nready\ngot 1\n");
  wait_for_records();
}

}  // namespace
}  // namespace wattmark::test

// A job that spans nodes, from journals that are made by hand.

#include "results/job.hpp"

#include "store/journal_json.hpp"
#include "support/sandbox.hpp"
#include "support/stored_run.hpp"

namespace wattmark::test {
namespace {

class SpanningJobs : public Sandbox {
 protected:
  /// Its launcher starts 10 s in, with a warm-up of 5 s and trials of 20 s and 30 s.
  SpanningJobs() {
    store_run(path("s") / kLauncherFolder,
              {.start = 10, .gpus = {}, .trials = {{5, 1, 0, true}, {20, 900}, {30, 600}}});
    write("s/cluster.json", R"({"format": 1, "nodes": ["h1", "h2"], "benchmarks": ["train"]})");
  }

  /// Its clock is `ahead` of the launcher's. Its CPU draws 100 W.
  void monitor(const std::string& host, double watts, double seconds, double ahead = 0) {
    const RunFolder run{path("s") / host / "train"};
    store_run(run.path,
              {.host = host, .start = ahead, .gpus = {{watts}}, .trials = {{seconds, 0, 143}}});
    RunHeader header = read_header(run);
    header.plan.command = monitor_command();
    header.host.boot_id = host;
    replace_file(run.header(), to_json(header));
    cut_to_job(run, {path("s") / kLauncherFolder}, Seconds(ahead));
  }
};

TEST_F(SpanningJobs, NodesAreChargedOnlyWhileTheJobRunsWhateverTheirClocksSay) {
  monitor("h1", 300, 70);
  monitor("h2", 100, 70, 3600);
  const Result set = show("s");
  EXPECT_EQ(set.text("/job/status"), "ok");
  EXPECT_NEAR(set.value("energy"), 600 * 55, 1e-3);
  EXPECT_NEAR(set.number("/job/metrics/energy/value"), 600 * 25, 1e-3);
  EXPECT_NEAR(set.number("/job/metrics/power_mean/value"), 600, 1e-6);
  EXPECT_NEAR(set.number("/job/metrics/events_per_second_per_watt/value"), (1.5 + 1) / 2, 1e-9);
  EXPECT_NEAR(set.number("/job/nodes/0/share"), 4.0 / 6, 1e-9);
  EXPECT_FALSE(set.has("/job/metrics/energy/partial"));
  EXPECT_EQ(show("s/h2/train").text("/status"), "ok");
}

TEST_F(SpanningJobs, GetEachKindOfTheirNodesAdviceOnce) {
  monitor("h1", 300, 70);
  monitor("h2", 100, 70);
  EXPECT_EQ(show("s").size("/job/advice"), 1);
  EXPECT_THAT(sh("wattmark show s").output,
              ::testing::ContainsRegex("advice: h[12]: GPU 0 held at most"));
}

TEST_F(SpanningJobs, ANodeThatIsMissingOrEndedEarlyMakesItPartial) {
  monitor("h1", 300, 70);
  EXPECT_TRUE(show("s").has("/job/metrics/energy/partial"));
  monitor("h2", 100, 50);
  const Result set = show("s");
  EXPECT_TRUE(set.has("/job/metrics/events_per_second_per_watt/partial"));
  EXPECT_FALSE(set.has("/job/metrics/wall_time/partial"));
  EXPECT_TRUE(set.has("/job/nodes/1/partial"));
  EXPECT_EQ(json("wattmark outliers s", 1).text("/missing/0/host"), "h2");
}

using Launchers = Sandbox;

TEST_F(Launchers, RunWarnsOnlyWhereWorkGoesToOtherNodes) {
  for (const char* name : {"srun", "mpirun"}) write(strf("bin/{}", name), "#!/bin/sh\n");
  write("spans.sh", "#!/bin/sh\ncd .; srun train\n");
  write("stays.sh", "#!/bin/sh\n# srun train\n");
  sh("chmod +x bin/* *.sh");
  environment["PATH"] = path("bin").string() + ':' + environment["PATH"];
  for (const auto& [nodes, command, warns] : {std::tuple("3", "mpirun a", true),
                                              {"3", "./spans.sh", true},
                                              {"3", "sh -c 'srun a'", true},
                                              {"", "srun a", true},
                                              {"", "mpirun --hostfile hosts a", true},
                                              {"", "mpirun -np 2 a", false},
                                              {"1", "srun a", false},
                                              {"3", "srun -N1 a", false},
                                              {"3", "./stays.sh", false}}) {
    sh(strf("rm -rf r; SLURM_JOB_NUM_NODES={} wattmark run --out r -- {}", nodes, command));
    EXPECT_EQ(is_in("other_nodes", show().codes()), warns) << nodes << ' ' << command;
  }
}

}  // namespace
}  // namespace wattmark::test

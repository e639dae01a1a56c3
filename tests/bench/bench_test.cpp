// The real tools, but for those that need a GPU or that play a version which is not at hand.

#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>

#include "support/records.hpp"
#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

class Bench : public Sandbox {
 protected:
  /// Runs one benchmark into the set "r", and gives its run.
  Result bench(const std::string& name, const std::string& options = "--repeat 1", int status = 0) {
    const Finished finished =
        sh(strf("rm -rf r; wattmark bench {} --quick --out r {}", name, options));
    EXPECT_EQ(finished.status, status) << finished.output << finished.errors;
    return show("r/*");
  }
  Result saved_json(const std::string& name) { return Result(read("r/" + name + "/stdout.log")); }
  double saved_number(const std::string& awk) {
    return std::stod(sh(strf("awk '{}' r/*/stdout.log", awk)).output);
  }

  void stand_in(const std::string& name, const std::string& script) {
    write("bin/" + name, "#!/bin/sh\n" + script + '\n');
    sh("chmod +x bin/*");
    environment["PATH"] = path("bin").string() + ':' + environment["PATH"];
  }

  /// Starts iperf3 on loopback, and gives the options that reach it.
  std::string start_server() {
    Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
    port = ntohs(address.sin_port);
    probe.close();
    start(strf("exec iperf3 --server --bind 127.0.0.1 --port {} --forceflush >server.log", port));
    wait_for_text("server.log", "listening");
    return strf("--repeat 1 --set server=127.0.0.1 --set port={}", port);
  }

  bool has_scratch() { return !sh("ls -d wattmark-scratch-*").output.empty(); }

  int port = 0;
};
using RootBench = Bench;
using NvmlBench = Bench;
using LlmBench = Bench;

TEST_F(Bench, CpuStoresSysbenchsFigureVersionAndParameters) {
  write("sys/class/hwmon/hwmon3/name", "k10temp\n");
  write("sys/class/hwmon/hwmon3/temp1_input", "61500\n");
  const Result run = bench("cpu", "--repeat 1 --set threads=1");
  EXPECT_EQ(run.value("events_per_second"), saved_number("/events per second/ {print $4}"));
  EXPECT_THAT(sh("sysbench --version").output, HasSubstr(run.text("/tool/version")));
  EXPECT_EQ(run.text("/parameters/threads") + ' ' + run.text("/parameters/max_prime"), "1 20000");
  EXPECT_EQ(run.value("cpu_temperature_max"), 61.5);
}

TEST_F(Bench, AnOldSysbenchGetsItsOwnFlags) {
  stand_in("sysbench", "echo sysbench 0.4.12");
  EXPECT_THAT(sh("wattmark bench cpu --dry-run").output,
              HasSubstr("sysbench --test=cpu --cpu-max-prime=20000 --num-threads="));
}

TEST_F(Bench, DisksStoreFiosFiguresAndTouchOnlyTheirScratchFile) {
  write("odd: $name/scratch", "mine");
  const Result random =
      bench("disk-random", "--repeat 1 --set 'directory=odd: $name' --set size=16M");
  EXPECT_EQ(random.value("read_iops"), saved_json("disk-random").number("/jobs/0/read/iops"));
  EXPECT_EQ(random.value("write_bandwidth"),
            saved_json("disk-random").number("/jobs/0/write/bw_bytes"));
  EXPECT_EQ(random.text("/parameters/direct"), "true");
  EXPECT_EQ(sh("ls odd*; cat odd*/*").output, "scratch\nmine");
  const Result buffered = bench("disk-sequential", "--repeat 1 --set size=16M --set direct=no");
  EXPECT_EQ(buffered.value("read_bandwidth"),
            saved_json("disk-sequential-buffered").number("/jobs/0/read/bw_bytes"));
  EXPECT_EQ(buffered.text("/benchmark"), "disk-sequential-buffered");
  EXPECT_THAT(buffered.codes(), Contains("buffered_io"));
}

TEST_F(Bench, FiosOtherFormsGiveTheFiguresOfItsJson) {
  sh("fio --name=j --filename=f --size=4M --rw=randrw --output-format=json,terse,normal >all; grep "
     "'^3;fio' all >terse;"
     "sed -n '/^{/,/^}/p' all >json; sed '/^{/,/^}/d; /^3;fio/d' all >normal");
  for (const char* form : {"terse", "normal"}) {
    for (const char* metric : {"read_iops", "write_bandwidth", "write_latency_p99"}) {
      const double json = show("json").value(metric);
      EXPECT_NEAR(show(form).value(metric), json, json * 0.01 + 1e-6) << form << ' ' << metric;
    }
  }
}

TEST_F(Bench, ADeviceIsRefusedAndALackOfRoomFoundFirst) {
  expect_refusal("wattmark bench disk-random --set directory=/dev/null", 2,
                 "/dev/null is a device");
  EXPECT_THAT(bench("disk-random", "--set size=9000T", 1).message("benchmark_failed"),
              HasSubstr("MiB free"));
  EXPECT_FALSE(has_scratch());
}

TEST_F(RootBench, AFileSystemInMemoryIsNamedAndNotMeasured) {
  for (const char* kind : {"tmpfs", "ramfs"}) {
    const Finished finished =
        sh(strf("mkdir -p m; unshare --mount sh -c 'mount -t {} none m; wattmark bench disk-random "
                "--set directory=m'",
                kind));
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.output, HasSubstr(strf("({}) is memory, not a disk", kind)));
  }
}

TEST_F(Bench, TheJournalLeavesTheDiskAloneAndControlCRemovesTheScratchFile) {
  const int pid =
      start("exec wattmark bench disk-random cpu --out r --interval 10ms --set size=8M");
  wait_for_text("r/disk-random/events.jsonl", "trial_started");
  const std::string before =
      sh("cat r/disk-random/*.csv r/disk-random/*.jsonl r/disk-random/*.log; sleep 1.5").output;
  EXPECT_EQ(sh("cat r/disk-random/*.csv r/disk-random/*.jsonl r/disk-random/*.log").output, before);
  EXPECT_TRUE(has_scratch());
  kill(-pid, SIGINT);
  EXPECT_EQ(wait_for(pid).status, 130);
  EXPECT_FALSE(has_scratch());
  EXPECT_FALSE(exists("r/cpu"));
  EXPECT_EQ(show("r/disk-random").text("/status"), "interrupted");
  EXPECT_GT(split(read("r/disk-random/cpu-samples.csv"), '\n').size(), 30U);
}

TEST_F(Bench, NetworkStoresWhatWasReceivedAndItsShareOfTheLink) {
  write("sys/class/net/lo/speed", "100000\n");
  const Result run = bench("network", start_server());
  const double received = saved_number(
      R"(/"sum_received"/ {on=1} on && /bits_per_second/ {value=$2; on=0} END {print value})");
  EXPECT_EQ(run.value("bitrate"), received);
  EXPECT_DOUBLE_EQ(run.value("link_share"), received / 1e9);
  EXPECT_TRUE(run.has("/metrics/retransmits"));
}

TEST_F(Bench, ABusyServerIsTriedAgainButNotForEver) {
  const std::string options = start_server();
  start(
      strf("iperf3 --client 127.0.0.1 --port {} --time 100 --bitrate 1M & "
           "workload await r/network/stdout.log busy; kill $!",
           port));
  wait_for_text("server.log", "Accepted");
  const Result run = bench("network", options);
  EXPECT_THAT(read("r/network/stdout.log"), HasSubstr("busy"));
  EXPECT_EQ(run.text("/status"), "ok");
  EXPECT_EQ(run.size("/metrics/bitrate/values"), 1U);
  EXPECT_EQ(run.number("/trials/started"), 1);
  stand_in("iperf3",
           R"(echo '{"start": {"connected": []}, "error": "the server is busy running a test"}')");
  EXPECT_FALSE(bench("network", options, 1).has("/metrics/bitrate"));
}

TEST_F(Bench, APhaseThatIsDatedBackIsExactlyAsLongAsTheToolSays) {
  // Any time that passed between an entry's two marks would add up over the empty entries.
  write("solver.yaml", R"yaml(name: solver
command: [sh, -c, 'sleep 0.5; echo took 0.25; yes took 0 | head -n 500']
phases:
  solve: {ends_at: 'took ([\d.]+)'}
)yaml");
  const Result run = bench("solver.yaml");
  EXPECT_EQ(run.text("/phases/1/name"), "solve");
  EXPECT_EQ(run.number("/phases/1/count"), 501);
  EXPECT_NEAR(run.number("/phases/1/metrics/wall_time/value"), 0.25, 1e-5);
}

TEST_F(RootBench, HplStoresHpccsRateAndThePowerOfTheSolveAlone) {
  // A rank that waits would otherwise spin, and take the CPU from the one that it waits for.
  environment["OMPI_MCA_mpi_yield_when_idle"] = "1";
  // In a network namespace, because MPI listens on every interface.
  const Finished finished =
      sh("unshare --net sh -c 'ip link set lo up; wattmark bench hpl --repeat 1 --set n=1000 --set "
         "ranks=2 --out r'");
  ASSERT_EQ(finished.status, 0) << finished.output;
  const Result run = show("r/hpl");
  EXPECT_DOUBLE_EQ(run.value("flops"), saved_number("/^WR/ {print $7}") * 1e9);
  EXPECT_EQ(run.text("/parameters/n") + ' ' + run.text("/parameters/q"), "1000 2");
  EXPECT_EQ(run.text("/phases/1/name"), "solve");
  EXPECT_NEAR(run.number("/phases/1/metrics/wall_time/value"), run.value("solve_time"), 1e-5);
  EXPECT_GT(run.number("/phases/0/metrics/wall_time/value"), 0);
  EXPECT_EQ(run.text("/phases/2/name"), "other");
  EXPECT_TRUE(run.has("/metrics/flops_per_watt") || run.value("solve_time") < 0.06);
}

TEST_F(NvmlBench, HplIsSizedFromTheGpusMemory) {
  use_gpus("gpus=8");
  stand_in("hpl.sh", "");
  stand_in("mpirun", "");
  // The root of 0.8 x 8 x 80 GiB / 8 bytes is 262144, which is a whole number of blocks.
  EXPECT_THAT(sh("wattmark bench hpl --dry-run").output,
              ::testing::ContainsRegex(
                  "N=262144 NB=1024 P=2 Q=4\n.*mpirun -np 8 hpl.sh --dat HPL.dat --no-multinode"));
}

TEST_F(LlmBench, LlmStoresLlamaBenchsRatesAndLeavesLoadingOutOfItsEnergy) {
  // The card draws 600 W during a slow load, and 100 W from then on.
  use_gpus(strf("watts=100 busy=600 length=1 clock={}", path("clock").string()));
  stand_in("llama-bench",
           strf("workload load {} 1; sleep 0.2; exec {} \"$@\"", path("clock").string(),
                sh("command -v llama-bench | tr -d '\\n'").output));
  sh("tiny_model >tiny.gguf");
  const Result run = bench("llm",
                           "--repeat 1 --set model=tiny.gguf --set threads=1 --set repetitions=40 "
                           "--set generated_tokens=128");
  const Result prompt(sh("head -1 r/llm/stdout.log").output);
  EXPECT_EQ(run.value("pp512"), prompt.number("/avg_ts"));
  EXPECT_EQ(run.value("tg128"), Result(sh("tail -1 r/llm/stdout.log").output).number("/avg_ts"));
  for (const auto& [name, rate] : {std::pair("prompt", "pp512"), {"generation", "tg128"}}) {
    const std::string phase = phase_named(run, name);
    expect_steady_power(run, 100, phase);
    EXPECT_NEAR(run.value(strf("{}_energy_per_token", name)) * run.value(rate),
                run.number(phase + "/metrics/energy/value") /
                    run.number(phase + "/metrics/wall_time/value"),
                1e-9);
  }
  EXPECT_NEAR(run.value("gpu_resting_power"), 100, 1);
}

TEST_F(NvmlBench, AClaimOfAGpuBackEndIsCheckedAgainstOurSamples) {
  stand_in(
      "llama-bench",
      R"(sleep 0.3; echo '{"backends": "CUDA", "n_gpu_layers": 99, "n_prompt": 512, "avg_ts": 50}')");
  use_gpus("length=0");
  EXPECT_THAT(bench("llm", "--repeat 1 --set model=bin/llama-bench").codes(),
              Contains("gpu_unused"));
  use_gpus("");
  const Result busy = bench("llm", "--repeat 1 --set model=bin/llama-bench");
  EXPECT_THAT(busy.codes(), Not(Contains("gpu_unused")));
  EXPECT_TRUE(busy.has("/absent/gpu_resting_power"));
}

TEST_F(NvmlBench, NcclUsesExactlyTheMeasuredGpus) {
  use_gpus("gpus=4");
  stand_in("all_reduce_perf",
           "echo \"# $* on $CUDA_VISIBLE_DEVICES\"; echo '# size count type redop time algbw busbw "
           "error';"
           "echo '64 16 float sum 1 2 3.5 0'; echo '# Out of bounds values : 0 OK'");
  EXPECT_EQ(bench("nccl", "--repeat 1 --gpus 1,3").value("bus_bandwidth"), 3.5e9);
  EXPECT_THAT(read("r/nccl/stdout.log"),
              ::testing::ContainsRegex("-g 2 on GPU-8932f931[^,]*,GPU-8932f933"));
  EXPECT_EQ(bench("nccl", "--gpus 1").text("/status"), "skipped");
}

TEST_F(NvmlBench, AToolGetsTheMigSliceThatWasAskedFor) {
  use_gpus("gpus=2 mig=1");
  write("env.yaml", "name: env\ncommand: [printenv, CUDA_VISIBLE_DEVICES]\n");
  EXPECT_EQ(sh("wattmark bench ./env.yaml --gpus MIG-8932f931 --repeat 1 --out r").status, 0);
  EXPECT_EQ(read("r/env/stdout.log"), "MIG-8932f931-0000-4000-8000-000000000001\n");
}

TEST_F(Bench, AFailedHungOrMissingOneIsRecordedAndTheOthersGoOn) {
  write("m/a.yaml", "name: fails\ncommand: [sh, -c, 'echo out of memory >&2; exit 3']\n");
  write("m/b.yaml", "name: hangs\ncommand: [sleep, '100']\ntimeout: 0.3\n");
  write("m/c.yaml", "name: missing\ncommand: [no-such-tool]\ninstall: apt-get install that\n");
  write("m/d.yaml", "name: silent\ncommand: ['true']\nmetrics:\n  rate: {regex: 'rate (.*)'}\n");
  write("m/e.yaml",
        "name: works\ncommand: [echo, rate 5]\nmetrics:\n  rate: {regex: 'rate (.*)'}\n");
  const Finished finished = sh("wattmark bench m --json");
  EXPECT_EQ(finished.status, 1);
  const Result set(finished.output);
  std::vector<std::string> statuses(set.size("/runs"));
  for (size_t i = 0; i < statuses.size(); ++i) statuses[i] = set.text(strf("/runs/{}/status", i));
  EXPECT_THAT(statuses, ElementsAre("failed", "timeout", "skipped", "failed", "ok"));
  EXPECT_THAT(set.text("/runs/0/warnings/0/message"), HasSubstr("exited with 3: out of memory"));
  EXPECT_THAT(set.text("/runs/2/warnings/0/message"),
              HasSubstr("no-such-tool is not installed: apt-get install that"));
  EXPECT_EQ(sh("wattmark bench m/c.yaml").status, 0);
}

TEST_F(Bench, OneBadTrialLeavesItWithNoFigure) {
  write("m.yaml",
        "name: flaky\ncommand: [sh, -c, 'echo rate 5; mkdir once']\nmetrics:\n  rate: {regex: "
        "'rate (.*)'}\n");
  const Result run = bench("m.yaml", "--repeat 3", 1);
  EXPECT_EQ(run.number("/trials/started"), 2);
  EXPECT_TRUE(run.has("/absent/rate"));
}

TEST_F(Bench, ListsAndPlansWithoutLeavingAnything) {
  const Result listed(sh("wattmark bench --list --json").output);
  EXPECT_EQ(listed.size("/benchmarks"), 27U);
  EXPECT_THAT(sh("wattmark bench --list").output,
              HasSubstr("not ready: it needs --set server=HOST"));
  EXPECT_EQ(sh("wattmark bench --dry-run | grep -o '^# [a-z-]*'").output,
            "# cpu\n# disk-random\n# disk-sequential\n# gpu-gemm\n# gpu-memory\n# gpu-peak\n"
            "# gpu-transfer\n");
  EXPECT_THAT(sh("wattmark bench --dry-run --set disk-random.depth=8").output,
              ::testing::ContainsRegex("--rw=randrw --bs=4096 --ioengine=libaio --iodepth=8 "
                                       "--size=1073741824 --runtime=60 .*--iodepth=64"));
  expect_refusal("wattmark bench disk-random --set blocksize=1M", 2, "Did you mean 'block_size'?");
  expect_refusal("wattmark bench network --set server=-x", 2, "not a host name");
  expect_refusal("wattmark bench network", 2, "it needs --set server=HOST");
  expect_refusal("wattmark bench cpus", 2, "Did you mean 'cpu'?");
  expect_refusal("wattmark cluster --slurm sleep 1", 2, "A command goes after --");
  EXPECT_EQ(sh("ls").output, "sys\n");
}

}  // namespace
}  // namespace wattmark::test

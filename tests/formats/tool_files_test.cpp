// Tools' outputs in which tests, repeats or ranks share a file, or a part is damaged. The inputs in
// files/ are invented.

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class ToolFiles : public Sandbox {
 protected:
  ToolFiles() { sh(strf("cp '{}'/tests/formats/files/* .", source_folder())); }

  /// Shows what a script prints.
  Result made_by(const std::string& script) {
    sh(strf("{{ {}; }} >made", script));
    return show("made");
  }
  static double value_of(const Result& set, int run, const std::string& metric) {
    return set.number(strf("/runs/{}/metrics/{}/value", run, metric));
  }
  static std::vector<std::string> each(const Result& set, const std::string& key) {
    std::vector<std::string> found(set.size("/runs"));
    for (size_t i = 0; i < found.size(); ++i) found[i] = set.text(strf("/runs/{}/{}", i, key));
    return found;
  }
  static std::vector<std::string> codes_of(const Result& set, int run) {
    return set.codes(strf("runs/{}/warnings", run));
  }
};

TEST_F(ToolFiles, UnlikeTestsAreNotCompared) {
  EXPECT_EQ(sh("wattmark compare nccl-unnamed-all-reduce.txt nccl-unnamed-broadcast.txt").status,
            4);
  EXPECT_EQ(sh("wattmark compare sysbench-fileio.txt sysbench-threads.txt").status, 4);
  EXPECT_EQ(sh("wattmark compare nccl-unnamed-all-reduce.txt nccl-cycles.txt").status, 0);
}

TEST_F(ToolFiles, SysbenchsFileioGivesItsBandwidths) {
  const Result result = show("sysbench-fileio.txt");
  EXPECT_EQ(result.text("/name"), "sysbench-fileio");
  EXPECT_NEAR(result.value("read_bandwidth"), 105077801, 1);
  EXPECT_NEAR(result.value("write_bandwidth"), 70055363, 1);
  EXPECT_EQ(result.value("read_iops"), 6413.64);
  write("old",
        "Read 1.5Gb  Written 512Mb  Total transferred 2Gb  (204.8Mb/sec)\n total time: 10.0s\n"
        " total number of events: 9\n end\n");
  EXPECT_DOUBLE_EQ(show("old").value("read_bandwidth"), 1.5 * 0x1p30 / 10);
  write("new",
        "sysbench 1.1.0 (using LuaJIT)\nThroughput:\n read:  IOPS=64.00 1.00 MiB/s (1.05 MB/s)\n"
        " write: IOPS=0.00 0.00 MiB/s (0.00 MB/s)\n fsync: IOPS=0.00\n\nLatency (ms):\n");
  EXPECT_EQ(show("new").value("read_bandwidth"), 0x1p20);
}

TEST_F(ToolFiles, SysbenchsOtherTestsHaveNamesOfTheirOwn) {
  const Result set =
      made_by(R"(cat sysbench-threads.txt; sed 's/events: *203/events: 1/' sysbench-threads.txt
                                sed 's/^General/SQL statistics:\n&/' sysbench-threads.txt)");
  EXPECT_THAT(each(set, "name"), ElementsAre("sysbench", "sysbench-mutex", "sysbench-oltp"));
}

TEST_F(ToolFiles, SysbenchsRanksAreRunsHoweverTheirLinesMix) {
  sh(R"(sed -n '10,39p' sysbench-two-ranks.txt >a; sed 's/1200\.00/1180.00/; s/12000/11800/' a >b)");
  for (const char* script :
       {"cat sysbench-two-ranks.txt", R"(paste -d '\n' a b)",
        R"(paste -d '\n' <(sed 's/^/0: /' a) <(sed 's/^/1: /' b))",
        R"(paste -d '\n' <(sed 's/^/[1,0]<stdout>:/' a) <(sed 's/^/[1,1]<stdout>:/' b))"}) {
    SCOPED_TRACE(script);
    const Result set = made_by(script);
    EXPECT_THAT(each(set, "status"), ElementsAre("ok", "ok"));
    EXPECT_EQ(value_of(set, 0, "events_per_second"), 1200);
    EXPECT_EQ(value_of(set, 1, "events_per_second"), 1180);
  }
  EXPECT_THAT(each(made_by("sed 's/^/n1: /' a; sed 's/^/n2: /' b"), "host/name"),
              ElementsAre("n1", "n2"));
}

TEST_F(ToolFiles, ASysbenchRankThatNeverReportsFails) {
  const Result set = made_by("head -n 39 sysbench-two-ranks.txt");
  EXPECT_THAT(each(set, "status"), ElementsAre("failed", "ok"));
  EXPECT_THAT(codes_of(set, 0), Contains("part_unreadable"));
  EXPECT_EQ(value_of(set, 1, "events_per_second"), 1200);
}

TEST_F(ToolFiles, SysbenchsCheckpointsAreRepetitionsOfOneRun) {
  const Result result = show("sysbench-checkpoints.txt");
  EXPECT_NEAR(result.value("events_per_second"),
              (194.69 * 1.0083 + 208.18 * 0.999 + 200.85 * 0.9956) / 3.0029, 1e-6);
  EXPECT_EQ(result.number("/metrics/events_per_second/values/1"), 208.18);
  expect_refusal("wattmark show <(head -n 53 sysbench-checkpoints.txt)", 2, "cut short");
}

TEST_F(ToolFiles, NcclsCyclesAreRepetitions) {
  const Result result = show("nccl-cycles.txt");
  EXPECT_EQ(result.value("bus_bandwidth"), 3e10);
  ASSERT_EQ(result.size("/metrics/bus_bandwidth/values"), 3U);
  EXPECT_EQ(result.number("/metrics/bus_bandwidth/values/0"), 4e10);
  EXPECT_EQ(result.number("/metrics/bus_bandwidth/values/1"), 2e10);
}

TEST_F(ToolFiles, NcclsLogMayLandInARow) {
  for (const char* change :
       {"cat", "sed 's/-1n1:/-13f2a:/'",
        R"(sed 's/all rings/&\n3f2a:1:1 [1] NCCL INFO 2 channels\n/')",
        R"(sed 's/-1n1:.*/-1/; s/^    50.00   40.00   40.00       0/&x\n/')"}) {
    const Result result = made_by(strf("{} nccl-debug-in-row.txt", change));
    EXPECT_EQ(result.value("bus_bandwidth"), 4e10) << change;
    EXPECT_THAT(result.codes(), IsEmpty()) << change;
  }
}

TEST_F(ToolFiles, ABrokenNcclRowCostsThatSize) {
  const Result result =
      made_by(R"(sed 's/^    50.00   40.00   4/&n1:1:1 [0] NCCL INFO\n/' nccl-debug-in-row.txt)");
  EXPECT_EQ(result.value("bus_bandwidth"), 2e10);
  EXPECT_EQ(result.text("/parameters/max_size"), "1048576");
  EXPECT_THAT(result.message("part_unreadable"), HasSubstr("2097152 bytes is broken"));
  for (const char* change : {R"(s/^     2097152  /&x\n/)", R"(s/^     20971/&x\n/)"}) {
    EXPECT_THAT(made_by(strf("head -n 16 nccl-second-test-hung.txt | sed '{}'", change)).codes(),
                ElementsAre("part_unreadable"))
        << change;
  }
}

TEST_F(ToolFiles, AnNcclTestThatHangsOrFailsKeepsItsNameAndCostsOnlyItself) {
  const Result set = show("nccl-second-test-hung.txt");
  EXPECT_THAT(each(set, "name"), ElementsAre("nccl", "nccl-sendrecv"));
  EXPECT_THAT(each(set, "status"), ElementsAre("ok", "failed"));
  EXPECT_EQ(value_of(set, 0, "bus_bandwidth"), 4e10);
  const Result failed = show("nccl-failed-name.txt");
  EXPECT_EQ(failed.text("/name"), "nccl-alltoall");
  EXPECT_EQ(failed.text("/status"), "failed");
}

TEST_F(ToolFiles, AnUnnamedCollectiveIsKnownByItsRow) {
  for (const auto& [row, name] : std::vector<std::pair<std::string, std::string>>{
           {"sum -1 5 40 60 0 5 40 60 0", "nccl"},
           {"sum -1 5 40 30 0 5 40 30 0", "nccl-reduce_scatter"},
           {"sum -1 5 40 40 0 5 40 40 N/A", "nccl-sendrecv"},
           {"sum 0 5 40 40 0 5 40 40 0", "nccl-reduce"},
           {"none 0 5 40 40 0 5 40 40 0", "nccl-broadcast"},
           {"none 0 5 40 30 0 5 40 30 0", "nccl-gather-or-scatter"},
           {"none -1 5 40 30 0 5 40 30 0", "nccl-all_gather"},
           {"none -1 5 40 30 0 5 40 30 N/A", "nccl-alltoall"}}) {
    write("table",
          "# Rank 0\n# Rank 1\n# Rank 2\n# Rank 3\n# size count type redop root time algbw "
          "busbw #wrong time algbw busbw #wrong\n 8 2 float " +
              row + "\n# Avg bus bandwidth : 1\n");
    EXPECT_EQ(show("table").text("/name"), name);
  }
}

TEST_F(ToolFiles, NcclRowsUnderADamagedHeadingGiveNoFigure) {
  for (const char* change : {"s/busbw/xbusbw/g", "/busbw/s/algbw/timestamp/"}) {
    expect_refusal(strf("wattmark show <(sed '{}' nccl-unnamed-broadcast.txt)", change), 2,
                   "is broken");
  }
}

TEST_F(ToolFiles, NcclTablesThatMixAreRefused) {
  expect_refusal("wattmark show <(sed p nccl-unnamed-broadcast.txt)", 2, "several tests are mixed");
}

TEST_F(ToolFiles, FiosRunningTotalsAreOneJob) {
  const Result result = show("fio-status-interval.terse");
  EXPECT_EQ(result.value("read_iops"), 499);
  EXPECT_THAT(result.codes(), IsEmpty());
  EXPECT_THAT(each(made_by("sed 'p; s/;a;/;b;/' fio-status-interval.terse"), "name"),
              ElementsAre("a", "b"));
  EXPECT_EQ(made_by("sed p fio-status-interval.terse").size("/runs"), 2U) << "numjobs=2";
  EXPECT_EQ(made_by("tac fio-status-interval.terse").size("/runs"), 4U) << "totals never fall";
  expect_refusal("wattmark show <(head -c -700 fio-status-interval.terse)", 2, "cut short");
}

TEST_F(ToolFiles, FiosRunningTotalsAreNoResultIfTheLastReportIsLost) {
  sh(R"(sed '1s/>//; s/"error": 0,/& "eta": 7,/' fio-stray-character.json >running)");
  expect_refusal("wattmark show <(cat running; head -c 150 running)", 2, "cut short");
  expect_refusal("wattmark show <(head -n -2 running)", 2, "running totals");
}

TEST_F(ToolFiles, FiosClientsKeepTheirHostsAndTheirTotal) {
  const Result set = show("fio-two-clients.json");
  EXPECT_EQ(set.text("/runs/0/host/name"), "n1");
  EXPECT_EQ(set.text("/runs/1/host/name"), "n2");
  EXPECT_EQ(value_of(set, 2, "read_iops"), 900);
  EXPECT_EQ(set.text("/runs/2/headline/0"), "read_iops");
  const Result text = show("fio-two-clients.txt");
  EXPECT_THAT(each(text, "name"), ElementsAre("j", "j", "All clients"));
  EXPECT_EQ(value_of(text, 0, "read_iops"), 500);
  EXPECT_EQ(value_of(text, 1, "read_iops"), 494);
  EXPECT_EQ(value_of(text, 2, "read_iops"), 992);
  EXPECT_EQ(value_of(text, 2, "read_bandwidth"), 3968 * 1024);
  for (const int run : {0, 1, 2}) {
    EXPECT_THAT(codes_of(set, run), IsEmpty());
    EXPECT_THAT(codes_of(text, run), IsEmpty());
  }
}

TEST_F(ToolFiles, RepeatedFioRunsAreAllKeptAndOneInterruptedFailsAlone) {
  sh("sed -n '3p; 5p; 8,31p' fio-two-clients.txt | sed 's/^<n1> //' >run");
  EXPECT_THAT(
      each(made_by("cat run; sed '2a fio: terminating on signal 2' run; cat run"), "status"),
      ElementsAre("ok", "failed", "ok"));
}

TEST_F(ToolFiles, StrayTextMayComeBeforeJsonOrInsideIt) {
  for (const char* change :
       {"cat", "sed '1s/>/^C/'", "sed '1s/>/Jobs: 1 (f=1): [r(1)][eta 00m:00s]/'",
        "sed '1s/>//; s/^/ 3: /'", R"(sed 's/"iops": 500.0,/&Warning: slow/')",
        R"(sed '1i $ echo {"open": [')"}) {
    const Result result = made_by(strf("{} fio-stray-character.json", change));
    EXPECT_EQ(result.value("read_iops"), 500) << change;
    EXPECT_THAT(result.codes(), IsEmpty()) << change;
  }
}

TEST_F(ToolFiles, DamagedJsonCostsOnlyItsOwnDocumentOrEntry) {
  const Result rerun =
      made_by("head -c 150 fio-stray-character.json; cat fio-stray-character.json");
  EXPECT_EQ(rerun.value("read_iops"), 500);
  EXPECT_THAT(rerun.message("part_unreadable"), HasSubstr("line 1 is cut short"));
  const Result set = made_by(R"(sed 's/"mean": 0.01,/"mean": 0.0.1/' hyperfine-some-failed.json)");
  EXPECT_THAT(each(set, "name"), ElementsAre("job a", "job c", "job d"));
  EXPECT_THAT(codes_of(set, 1), ElementsAre("part_unreadable"));
}

TEST_F(ToolFiles, AGoogleBenchmarkThatCrashedKeepsItsWholeBenchmarks) {
  write("cut", R"({"context": {"mhz_per_cpu": 1}, "benchmarks": [
    {"name": "a", "repetitions": 2, "real_time": 2e9}, {"name": "a", "repetitions": 2, "real_time": 4e9},
    {"name": "b", "repetitions": 2, "real_time": 1e9}, {"name": "b", "repetitions": 2, "real_time": 1)");
  const Result set = show("cut");
  EXPECT_THAT(each(set, "status"), ElementsAre("ok", "failed"));
  EXPECT_EQ(value_of(set, 0, "time_per_iteration"), 3);
  EXPECT_FALSE(set.has("/runs/1/metrics/time_per_iteration"));
}

TEST_F(ToolFiles, AnHplSolveWithNoCheckFailsAlone) {
  const std::string solve = "T/V N NB P Q Time Gflops\nWR11C2R4 100 8 1 1 2.0 3.0e+00\n";
  write("hpl", solve + "||Ax-b||_oo/(eps*N)= 0.1 ...... PASSED\n" + solve);
  const Result set = show("hpl");
  EXPECT_THAT(each(set, "status"), ElementsAre("ok", "failed"));
  EXPECT_EQ(value_of(set, 0, "flops"), 3e9);
  EXPECT_FALSE(set.has("/runs/1/metrics/flops"));
}

TEST_F(ToolFiles, HyperfinesFailedRunsAreLeftOutOfTheMean) {
  const Result set = show("hyperfine-some-failed.json");
  EXPECT_THAT(each(set, "status"), ElementsAre("failed", "failed", "ok", "failed"));
  EXPECT_EQ(value_of(set, 0, "wall_time"), 2);
  EXPECT_THAT(codes_of(set, 0), ElementsAre("trials_failed"));
  EXPECT_FALSE(set.has("/runs/0/metrics/cpu_time")) << "its mean counts the failed run";
  EXPECT_FALSE(set.has("/runs/1/metrics/wall_time"));
}

TEST_F(ToolFiles, AnIperf3ServersTotalOfZeroIsNotItsRate) {
  EXPECT_EQ(show("iperf-old-tcp-server-reverse.txt").value("bitrate"), 9.4e8);
  EXPECT_EQ(show("iperf-udp-server-zero.json").value("bitrate"), 2e7);
  EXPECT_EQ(show("iperf-old-udp-server-zero.txt").value("bitrate"), 2e7);
}

TEST_F(ToolFiles, AnIperf3ClientsIntervalsDoNotShowThatAnythingArrived) {
  EXPECT_EQ(
      made_by(
          "sed 's/Accepted connection from/Connecting to host/' iperf-old-tcp-server-reverse.txt")
          .text("/status"),
      "failed");
  EXPECT_EQ(made_by("grep -v jitter_ms iperf-udp-server-zero.json").text("/status"), "failed");
}

TEST_F(ToolFiles, AnIperf3ServersLogHasARunForEachTest) {
  const Result set = made_by(R"(f=iperf-old-udp-server-zero.txt; head -n 8 $f; cat $f
      echo 'iperf3: the client has terminated'; cat $f; head -n 3 $f
      echo 'iperf3: interrupt - the server has terminated')");
  EXPECT_THAT(each(set, "status"), ElementsAre("failed", "failed", "ok"));
}

TEST_F(ToolFiles, ALlamaBenchThatCrashedIsNotOk) {
  const Result result = show("llama-crash-after-pp.md");
  EXPECT_EQ(result.text("/status"), "failed");
  EXPECT_EQ(result.value("pp512"), 900);
  EXPECT_THAT(result.message("part_unreadable"), HasSubstr("out of memory"));
  EXPECT_THAT(made_by("head -n 4 llama-sweep.md; echo '/src/ggml.c:7: fatal error'").codes(),
              ElementsAre("part_unreadable"));
  EXPECT_THAT(made_by("cat llama-second-table.md; echo Killed").codes(), IsEmpty());
}

TEST_F(ToolFiles, LlamaBenchsTableIsReadAmongOthers) {
  const Result summed_up = show("llama-second-table.md");
  EXPECT_EQ(summed_up.value("pp512"), 900);
  EXPECT_THAT(summed_up.codes(), IsEmpty());
  const Result headless = show("llama-rows-without-heading.md");
  EXPECT_EQ(headless.value("pp512"), 900);
  EXPECT_THAT(headless.message("part_unreadable"), HasSubstr("line 10 has no heading"));
}

TEST_F(ToolFiles, ALlamaBenchSweepNamesWhatItVaries) {
  const std::string table = sh("wattmark show llama-sweep.md").output;
  for (const char* name : {"fa=0 threads=4", "fa=0 threads=8", "fa=1 threads=4", "fa=1 threads=8"})
    EXPECT_THAT(table, HasSubstr(strf("demo 7B Q4_0 {} ", name)));
  EXPECT_THAT(each(made_by("head -n 4 llama-sweep.md; head -n 4 llama-sweep.md"), "name"),
              ElementsAre("demo 7B Q4_0", "demo 7B Q4_0"));
}

TEST_F(ToolFiles, OneToolsDamageDoesNotCostAnothersResult) {
  const Result result =
      made_by("head -c 150 fio-stray-character.json; echo; cat sysbench-threads.txt");
  EXPECT_EQ(result.text("/name"), "sysbench");
  EXPECT_THAT(result.message("part_unreadable"), HasSubstr("fio"));
}

TEST_F(ToolFiles, BenchFailsOnOutputThatImportWouldReadInPart) {
  for (const auto& [file, status] : {std::pair("llama-second-table.md", "ok"),
                                     {"llama-rows-without-heading.md", "failed"},
                                     {"llama-crash-after-pp.md", "failed"}}) {
    write("b.yaml",
          strf("name: b\ncommand: [cat, '{}']\nreader: llama-bench\n", path(file).string()));
    sh("rm -rf r; wattmark bench ./b.yaml --repeat 1 --out r");
    const Result result = show();
    EXPECT_EQ(result.text(result.has("/runs") ? "/runs/0/status" : "/status"), status) << file;
  }
}

TEST_F(ToolFiles, AGridsTextMayHoldAnotherSeparator) {
  EXPECT_DOUBLE_EQ(show("smi-own-header.csv --columns timestamp,index,power.draw,utilization.gpu "
                        "--timezone UTC --carbon file:grid-semicolon-in-text.csv")
                       .value("carbon_intensity"),
                   160);
}

TEST_F(ToolFiles, AManifestsTabIsNamed) {
  write("tab.yaml",
        "name: demo\ncommand: [echo, 'rate 5']\nmetrics:\n\trate: {regex: 'rate (\\d+)'}\n");
  expect_refusal("wattmark bench ./tab.yaml", 2,
                 "tab.yaml:4: not valid YAML: it is indented with a tab");
}

}  // namespace
}  // namespace wattmark::test

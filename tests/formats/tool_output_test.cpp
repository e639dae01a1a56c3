#include "formats/tool_output.hpp"

#include <set>

#include "model/error.hpp"
#include "support/sandbox.hpp"
#include "text/words.hpp"

namespace wattmark::test {
namespace {

ToolResult one(const std::string& text) {
  const ToolResults results = read_tool_output(plain_text(text));
  if (results.size() != 1) throw Error("{} results", results.size());
  return results[0];
}

std::optional<double> figure(const ToolResult& result, const std::string& name) {
  for (const Reported& metric : result.metrics) {
    if (metric.name == name) return metric.value;
  }
  return std::nullopt;
}

bool warns(const ToolResult& result, const std::string& code) {
  return std::any_of(result.diagnostics.begin(), result.diagnostics.end(),
                     [&](const Diagnostic& each) { return each.code == code; });
}

TEST(Sysbench, WithNoRateGivesEventsOverTime) {
  const ToolResult result =
      one("sysbench 0.4.12:  multi-threaded system evaluation benchmark\n"
          "Maximum prime number checked in CPU test: 20000\n total time: 40.0000s\n"
          " total number of events: 10000\n total time taken by event execution: 79.9\n");
  EXPECT_EQ(figure(result, "events_per_second"), 250);
  EXPECT_EQ(result.described.tool.version, "0.4.12");
  EXPECT_THROW(one(" total time: 40.0000s\n total number of events: 100"), Error);
}

TEST(Fio, WarnsOfNotesShallowQueuesAndThePageCache) {
  const ToolResult result = one(R"(note: queue depth will be capped at 1
    {"fio version": "fio-3.35", "timestamp": 1, "jobs": [{"jobname": "j", "job options": {"rw": "randread", "iodepth": "32", "bs": "4k"},
     "read": {"bw": 400, "iops": 100, "clat_ns": {"percentile": {"99.000000": 2000000}}}, "iodepth_level": {"1": 100, "32": 0}}]})");
  EXPECT_EQ(figure(result, "read_bandwidth"), 409600);
  EXPECT_EQ(figure(result, "read_latency_p99"), 0.002);
  EXPECT_EQ(result.benchmark, "disk-random-buffered");
  for (const char* code : {"tool_warning", "queue_depth", "buffered_io"})
    EXPECT_TRUE(warns(result, code)) << code;
}

TEST(Fio, TextGivesPrefixesTheMeaningOfItsVersion) {
  const auto read = [](const std::string& line) {
    return one("j: (groupid=0, jobs=1): err= 0: pid=1\n" + line +
               "\n  IO depths : 1=100.0%, >=64=0.0%\n");
  };
  EXPECT_EQ(
      figure(read("  read : io=1024.0MB, bw=2000KB/s, iops=500 , runt= 1msec"), "read_bandwidth"),
      2048000);
  EXPECT_EQ(figure(read("  read: IOPS=85.5k, BW=2MiB/s (2097kB/s)(1MiB/1msec)"), "read_iops"),
            85500);
  EXPECT_EQ(figure(read("  write: IOPS=5, BW=2MB/s (1953KiB/s)(1MB/1msec)"), "write_bandwidth"),
            2e6);
}

std::string iperf(const std::string& version, const std::string& more) {
  return strf(
      R"({{"start": {{"connected": [], "version": "iperf {}", "test_start": {{"num_streams": 4}}}},
    "end": {{"sum_sent": {{"bits_per_second": 9e9, "retransmits": 3}}, "sum_received": {{"bits_per_second": 8e9, "x": -nan}},
             "cpu_utilization_percent": {{"host_total": 40, "remote_total": 99}}}}{}}})",
      version, more);
}

TEST(Iperf3, AnErrorBesideAPlausibleSumIsAFailure) {
  EXPECT_EQ(figure(one(iperf("3.17", "")), "bitrate"), 8e9);
  const ToolResult failed = one(iperf("3.17", R"(, "error": "the server has terminated")"));
  EXPECT_EQ(failed.failure, "the server has terminated");
  EXPECT_EQ(figure(failed, "bitrate"), std::nullopt);
}

TEST(Iperf3, WarnsWhenItsOneThreadWasTheLimit) {
  EXPECT_TRUE(warns(one(iperf("3.12", "")), "cpu_limited"));
  EXPECT_FALSE(warns(one(iperf("3.16", "")), "cpu_limited"));
}

TEST(Iperf3, OneStreamsRowIsNotTakenForTheSum) {
  const std::string text =
      "Connecting to host a, port 1\n[  5] local b\n[  7] local b\n[  5] 0.00-10.00 sec 1 GBytes "
      "100 MBytes/sec  receiver\n";
  EXPECT_THROW(one(text), Error);
  EXPECT_EQ(
      figure(one(text + "[SUM] 0.00-10.00 sec 2 GBytes 200 MBytes/sec  receiver\n"), "bitrate"),
      200 * 8 * 0x1p20);
}

TEST(LlamaBench, ColumnsAreReadByNameAndModelsKeptApart) {
  const ToolResults results = read_tool_output(
      "| t/s | test | backend | model |\n| -: | -: | - | - |\n| 90.5 ± 1 | pp2048 @ d32768 | CUDA "
      "| a |\n"
      "| 7.5 ± 1 | tg 128 | CUDA | a |\n| 3.5 ± 1 | tg128 | CPU | b |\n");
  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(figure(results[0], "pp2048@d32768"), 90.5);
  EXPECT_EQ(figure(results[1], "tg128"), 3.5);
  EXPECT_TRUE(results[0].described.claims_gpu);
}

TEST(LlamaBench, ASpreadsheetsCsvIsReadOrRefusedButNotMisread) {
  const std::string header = "n_prompt;n_gen;avg_ns;avg_ts\n512;0;2,12E+08;";
  EXPECT_EQ(figure(one(header + "2413,341687"), "pp512"), 2413.341687);
  EXPECT_THROW(one(header + "2.413.341.687"), Error);
  EXPECT_THROW(one("\"\" avg_ts,\n1,2\n"), Error);
}

TEST(LlamaBench, ACsvCellMayHoldALineBreak) {
  const std::string text = "cpu_info,n_prompt,n_gen,avg_ns,avg_ts\n\"a\nb\",512,0,256000000,2000\n";
  EXPECT_EQ(figure(one(text), "pp512"), 2000);
}

TEST(Hpl, ARateCountsOnlyWithAResidualThatPassed) {
  const std::string rate =
      "N : 47624\nT/V  N  NB  P  Q  Time  Gflops ( per GPU)\nWC0  46784  1088  2  2  2.01  3.5e+04 "
      "( 8.75e+03)\n";
  const std::string residual = "||Ax-b||_oo/(eps*N)=  0.0006 ...... ";
  EXPECT_EQ(figure(one(rate + residual + "PASSED"), "flops"), 3.5e13);
  EXPECT_EQ(*find(one(rate + residual + "PASSED").described.parameters, "n"), "46784");
  EXPECT_EQ(figure(one(rate + residual + "FAILED"), "flops"), std::nullopt);
  EXPECT_THROW(one(rate), Error);
  EXPECT_EQ(figure(one("HPL MxP Result\n" + residual +
                       "PASSED\n LU GFLOPS = 9e+03, per GPU = 1\n GFLOPS = 2e+03, per GPU = 1\n"),
                   "flops"),
            2e12);
}

TEST(NcclTests, TakesTheLargestSizeOutOfPlaceAndNotTheAverage) {
  const std::string table =
      "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
      " 1024 256 float sum -1 9.0 1.0 2.0 0 9.0 1.0 2.1 0\n 4096 1024 float sum -1 9.0 134.0 235.0 "
      "0 9.0 133.0 230.0 0\n";
  EXPECT_EQ(figure(one(table + "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 68.4\n"),
                   "bus_bandwidth"),
            235e9);
  EXPECT_NE(one(table + "# Out of bounds values : 4 FAILED\n").failure, "");
  EXPECT_THROW(one(table), Error);
}

TEST(NcclTests, ReadsLabelledLinesAndPrefersFloat) {
  const ToolResult result =
      one("0: # Rank 0\n0: # Rank 1\n0: # size count type redop time algbw busbw error\n0: 8 8 "
          "int8 sum 1 9 9 0\n"
          "0: 16 16 int8 sum 1 3 3 0\nNCCL INFO done  16 4 float sum 1 14 7 0\n0: # Avg bus "
          "bandwidth : 1\n");
  EXPECT_EQ(figure(result, "bus_bandwidth"), 7e9);
  EXPECT_EQ(result.benchmark, "nccl-reduce_scatter")
      << "all-reduce on two ranks has equal bandwidths";
}

TEST(Fio, AReportIsWholeOnlyWithAllItsJobsAndSupersedesItsSnapshots) {
  const auto job = [](int iops) {
    return strf(
        "j: (groupid=0, jobs=1): err= 0: pid=7\n  read: IOPS={}, BW=8Mibit/s\n  IO depths : "
        "1=100.0%, >=64=0.0%\n",
        iops);
  };
  EXPECT_TRUE(warns(one("Starting 2 processes\n" + job(5)), "part_unreadable"));
  EXPECT_TRUE(warns(read_tool_output(job(5) + job(6)).at(1), "part_of_group"));
  const ToolResult last = one(job(5) + "Run status group 0\n" + job(6) + "Run status group 0\n");
  EXPECT_EQ(figure(last, "read_iops"), 6);
  EXPECT_EQ(figure(last, "read_bandwidth"), 0x1p20);
}

TEST(Iperf3, LabelledLinesAndTheServersCopyMakeOneTest) {
  const std::string row = "n1:  [  5] 0.00-1.00 sec 1 GBytes 9.5 Gbits/sec  receiver\n";
  EXPECT_EQ(figure(one("n1:  Connecting to host a, port 1\n" + row +
                       "Server output:\nAccepted connection from b\n" + row),
                   "bitrate"),
            9.5e9);
}

TEST(OtherForms, GiveTheirFigures) {
  EXPECT_EQ(
      figure(
          one(R"({"context": {"mhz_per_cpu": 1}, "benchmarks": [{"name": "a", "real_time": 2e9}, {"name": "a_stddev", "real_time": 1}]})"),
          "time_per_iteration"),
      2);
  EXPECT_EQ(figure(one("[\n{\n\"n_gen\": 8,\n\"avg_ts\": 3\n}llama-bench: done\n]\n"), "tg8"), 3);
  EXPECT_EQ(figure(one("Size LDA Align. Time(s) GFlops Residual Residual(norm) Check\n1000 1000 4 "
                       "0.010 66.5 1.0e-12 3.5e-02 pass\n"),
                   "flops"),
            66.5e9);
  EXPECT_EQ(
      figure(
          one(R"({"results": [{"size": 8, "out_of_place": {"bus_bw": 1}}, {"size": 16, "out_of_place": {"bus_bw": 2}}]})"),
          "bus_bandwidth"),
      2e9);
  EXPECT_EQ(figure(one(R"({"event": "start", "data": {"connected": [], "version": "iperf 3.17"}}
                          {"event": "interval", "data": {"sum": {"bits_per_second": 1}}}
                          {"event": "end", "data": {"sum_received": {"bits_per_second": 7}}})"),
                   "bitrate"),
            7);
}

using Import = Sandbox;

TEST_F(Import, HyperfinesCommandsBecomeASetWithTheirTimes) {
  write(
      "h.json",
      R"({"results": [{"command": "a", "mean": 2, "user": 1, "system": 0.5, "times": [1, 3], "exit_codes": [0, 0]},
                                  {"command": "b", "mean": 1, "times": [1], "exit_codes": [1]}]})");
  ASSERT_EQ(sh("wattmark import h.json --out r").status, 0);
  const Result set = show();
  EXPECT_EQ(set.number("/runs/0/metrics/wall_time/values/1"), 3);
  EXPECT_EQ(set.number("/runs/0/metrics/cpu_time/value"), 1.5);
  EXPECT_EQ(set.text("/runs/1/status"), "failed");
  EXPECT_FALSE(set.has("/runs/1/metrics/wall_time"));
}

TEST_F(Import, GoogleBenchmarksAggregatesAreNotRepetitions) {
  write("g.json", R"({"context": {"mhz_per_cpu": 1}, "benchmarks": [
    {"name": "Sort", "run_name": "Sort", "run_type": "iteration", "real_time": 2, "time_unit": "ms"},
    {"name": "Sort", "run_name": "Sort", "run_type": "iteration", "real_time": 4, "time_unit": "ms"},
    {"name": "Sort_stddev", "run_name": "Sort", "run_type": "aggregate", "aggregate_name": "stddev", "real_time": 1.4, "time_unit": "ms"}]})");
  EXPECT_DOUBLE_EQ(show("g.json").value("time_per_iteration"), 0.003);
}

TEST_F(Import, IrisGpubenchsMetricsAreInBaseUnits) {
  write("metrics.yml",
        "benchmark: stemdl\ndevice_count: 1\nname: NVIDIA RTX A4000\nscore: null\nelapsed_time: "
        "593.7\ntotal_energy: 0.01593\ntotal_carbon: 1.72\n");
  const Result result = show("metrics.yml");
  EXPECT_DOUBLE_EQ(result.value("gpu_energy"), 57348);
  EXPECT_EQ(result.value("wall_time"), 593.7);
  EXPECT_EQ(result.source("carbon"), "reported");
  EXPECT_FALSE(result.has("/metrics/score"));
}

class Recorded : public Sandbox {
 protected:
  void SetUp() override {
    if (shared_data().empty()) GTEST_SKIP() << "no shared data";
    table_ = read_file(shared_data() / "tool-output/expected.tsv", 1 << 20);
    for (const std::string_view line : split(trim(table_), '\n')) rows.push_back(split(line, '\t'));
    rows.erase(rows.begin());
  }
  static Path file(std::string_view name) { return shared_data() / "tool-output" / name; }

  std::vector<std::vector<std::string_view>> rows;

 private:
  std::string table_;
};

TEST_F(Recorded, OutputsGiveTheirExpectedValuesHoweverTheyWereSaved) {
  ASSERT_GT(rows.size(), 25U);
  for (const char* change :
       {"cat", "sed 's/$/\\r/; 1s/^/\\xEF\\xBB\\xBF/'", "iconv -f UTF-8 -t UTF-16",
        "echo 'me@node:~$ ./run.sh {1..3} [x]'; sed 's/.*/\\x1b[1m&\\x1b[0m/'; printf '\\n\\nnote "
        "to self: looks fine\\n'"}) {
    for (const auto& row : rows) {
      SCOPED_TRACE(strf("{} | {}", row[0], change));
      sh(strf("{{ {}; }} <'{}' >saved", change, file(row[0]).string()));
      const Result result = show("saved");
      const std::string run = !result.has("/runs")         ? ""
                              : row.back() == "second job" ? "/runs/1"
                                                           : "/runs/0";
      if (row[1] == "status") {
        EXPECT_EQ(result.text(run + "/status"), row[2]);
      } else {
        EXPECT_NEAR(result.number(strf("{}/metrics/{}/value", run, row[1])) /
                        std::stod(std::string(row[2])),
                    1, 0.005);
      }
    }
  }
  EXPECT_THAT(show(file("fio/3.35-text-sync-note.txt")).codes(), Contains("queue_depth"));
  EXPECT_THAT(show(file("fio/3.1-text-write.txt")).codes(), IsEmpty());
}

TEST_F(Recorded, OutputsCutAnywhereGiveAnErrorOrTheRightValue) {
  std::set<std::string_view> names;
  for (const auto& row : rows) names.insert(row[0]);
  for (const std::string_view name : names) {
    const std::string whole = plain_text(read_file(file(name), 1 << 20));
    const ToolResults full = read_tool_output(whole);
    // Every few bytes near the end, where the results are.
    for (size_t back = 1; back < whole.size(); back += 3 + back / 8) {
      try {
        const ToolResults cut = read_tool_output(whole.substr(0, whole.size() - back) + '\n');
        for (size_t i = 0; i < cut.size(); ++i) {
          if (cut[i].is_unreadable) continue;
          for (const std::string& metric : cut[i].described.headline) {
            ASSERT_EQ(figure(cut[i], metric), figure(full.at(i), metric))
                << name << " less " << back << " bytes";
          }
        }
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), HasSubstr("cannot be read"));
      }
    }
  }
}

}  // namespace
}  // namespace wattmark::test

// Cray's pm_counters, as files that the job itself writes.

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Cray : public Sandbox {
 protected:
  Cray() {
    write("update", R"(cd sys/cray/pm_counters
put() { echo "$2" >new; mv new "$1"; }
put energy "$1 J 1571230862955436 us"; put power "$2 W 1571230862955436 us"; put startup "${3:-7}")");
    sh("mkdir -p sys/cray/pm_counters; sh update 27725 900");
  }
};

TEST_F(Cray, HasASummaryLineAChartAndAnExportAndIsNotAddedToEnergy) {
  const Result result = run("-- sh -c 'sleep 0.3; sh update 28625 900'");
  EXPECT_THAT(read("r/node-samples.csv"),
              ::testing::AllOf(HasSubstr(",0,27725,900\n"), HasSubstr(",0,28625,900\n")));
  EXPECT_TRUE(result.has("/metrics/node_power_mean"));
  EXPECT_EQ(result.value("energy"), result.value("cpu_energy"));
  EXPECT_THAT(sh("wattmark show r").output,
              ::testing::ContainsRegex("Node +[0-9.]+ k?J +the whole machine"));
  EXPECT_THAT(sh("wattmark report r --output r.html; cat r.html").output, HasSubstr("\"node\""));
  const std::string rows = sh("wattmark export r --csv r.csv; cat r.csv").output;
  EXPECT_THAT(rows, ::testing::ContainsRegex(",node,[^\n]*,power,900,W"));
  EXPECT_THAT(rows, ::testing::ContainsRegex(",run,[^\n]*,node_energy,"));
}

TEST_F(Cray, ACounterThatRestartedGivesWayToThePowerReadings) {
  const Result result = run("-- sh -c 'sh update 27725 900 8; sleep 0.3; sh update 27730 900 8'");
  EXPECT_EQ(result.source("node_energy"), "integrated");
  EXPECT_NEAR(result.value("node_power_mean"), 900, 1e-6);
}

TEST_F(Cray, FilesThatAreNoLongerUpdatedGiveNoFigure) {
  write("sys/cray/pm_counters/freshness", "41\n");
  const Result result = run("-- sleep 0.7");
  EXPECT_FALSE(result.has("/metrics/node_energy"));
  EXPECT_THAT(result.text("/absent/node_energy"), HasSubstr("no usable reading"));
}

TEST_F(Cray, AJobsOwnMetricOfThatNameStaysTheJobs) {
  const Result result =
      run(R"(--metric 'node_energy:eV:lower:E=(\d+)' -- sh -c 'sleep 0.3; echo E=5')");
  EXPECT_EQ(result.value("node_energy"), 5);
  EXPECT_THAT(sh("wattmark show r").output, Not(HasSubstr("the whole machine")));
}

TEST_F(Cray, AMachineWithoutItHasNoSamplerForIt) {
  sh("rm -r sys/cray");
  const Result result = run("-- true");
  EXPECT_FALSE(exists("r/node-events.jsonl"));
  EXPECT_FALSE(result.has("/absent/node_energy"));
}

}  // namespace
}  // namespace wattmark::test

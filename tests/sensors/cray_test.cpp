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
  start("exec workload counter sys/cray/pm_counters/energy ' J 1571230862955436 us' 900");
  wait_for_text("sys/cray/pm_counters/energy", "0000");
  const Result result = run("-- sleep 0.5");
  EXPECT_THAT(read("r/node-samples.csv"), ::testing::ContainsRegex(",0,[0-9]{4,},900\n"));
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
  EXPECT_THAT(result.message("node_meter_unusable"), HasSubstr("no longer being updated"));
}

TEST_F(Cray, FilesThatAreUpdatedDuringEveryReadStillGiveAFigure) {
  // That file is different each time that it is read.
  sh("ln -s /proc/sys/kernel/random/uuid sys/cray/pm_counters/freshness");
  const Result result = run("-- sh -c 'sh update 27725 900 8; sleep 0.7'");
  EXPECT_NEAR(result.value("node_power_mean"), 900, 1e-6);
}

TEST_F(Cray, ACounterThatStandsStillGivesAWarningAndNoFigure) {
  const Result result = run("--interval 100ms -- sleep 1.5");
  EXPECT_FALSE(result.has("/metrics/node_energy"));
  EXPECT_THAT(result.message("node_meter_unusable"), HasSubstr("counter stood still"));
}

TEST_F(Cray, ThePartsOfItsCounterAndASecondMeterAreNotAdded) {
  for (const std::string part : {"cpu", "memory", "accel0", "accel1"}) {
    write("sys/cray/pm_counters/" + part + "_power", "200 W 1571230862955436 us\n");
    write("sys/cray/pm_counters/" + part + "_energy", "5000 J 1571230862955436 us\n");
  }
  write("sys/class/hwmon/hwmon0/name", "power_meter\n");
  write("sys/class/hwmon/hwmon0/power1_average", "700000000\n");
  const Result result = run("-- sh -c 'sh update 27725 900 8; sleep 0.3'");
  EXPECT_NEAR(result.value("node_power_mean"), 900, 1e-6);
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

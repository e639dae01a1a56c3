#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Rapl : public Sandbox {
 protected:
  Rapl() {
    write("await-reading", "#!/bin/sh\nexec workload await ${1:-r}/cpu-samples.csv\n");
    write("set", "#!/bin/sh\necho $2 >new.$$; mv new.$$ sys/class/powercap/$1/energy_uj\n");
    sh("chmod +x set await-reading");
  }

  void add_zone(const std::string& zone, const std::string& name, const std::string& microjoules) {
    write("sys/class/powercap/" + zone + "/name", name + '\n');
    write("sys/class/powercap/" + zone + "/energy_uj", microjoules + '\n');
    write("sys/class/powercap/" + zone + "/max_energy_range_uj", "262143328850\n");
  }

  /// Runs a script that changes the counters, between two readings that are inside the trial.
  Result run_setting(const std::string& script) {
    return run(strf("--interval 100ms -- sh -c './await-reading; {}; ./await-reading'", script));
  }
};

using RootRapl = Rapl;

TEST_F(Rapl, CountsAPackageOnceAndShowsThePlatformApart) {
  add_zone("intel-rapl:0", "package-0", "0");
  add_zone("intel-rapl-mmio:0", "package-0", "0");
  add_zone("intel-rapl:0:0", "core", "0");
  add_zone("intel-rapl:0:1", "uncore", "0");
  add_zone("intel-rapl:1", "psys", "0");
  const Result result = run_setting(
      "./set intel-rapl:0 3930000; ./set intel-rapl-mmio:0 3780000; ./set intel-rapl:0:0 840000;"
      "./set intel-rapl:0:1 210000; ./set intel-rapl:1 9610000");
  EXPECT_NEAR(result.value("cpu_energy"), 3.93, 1e-6);
  EXPECT_EQ(result.source("cpu_energy"), "counter");
  EXPECT_NEAR(result.value("platform_energy"), 9.61, 1e-6);
  EXPECT_NEAR(result.value("energy"), 3.93, 1e-6);
}

TEST_F(Rapl, AddsDramAndFollowsAWrap) {
  add_zone("intel-rapl:0", "package-0", "262100000000");
  add_zone("intel-rapl:0:a", "dram", "5");
  const Result result = run_setting("./set intel-rapl:0 56671150; ./set intel-rapl:0:a 7000005");
  EXPECT_NEAR(result.value("cpu_energy"), 107, 1e-6);
  EXPECT_NEAR(result.value("dram_energy"), 7, 1e-6);
}

TEST_F(Rapl, PassesOverAnEmptyRead) {
  add_zone("intel-rapl:0", "package-0", "1000000000");
  const Result result =
      run_setting("./set intel-rapl:0; ./await-reading; ./set intel-rapl:0 1200000000");
  EXPECT_NEAR(result.value("cpu_energy"), 200, 1e-6);
  EXPECT_FALSE(result.is_partial("cpu_energy"));
}

TEST_F(Rapl, ACounterThatNeverMovesGivesTheEstimateAndNotZero) {
  add_zone("intel-rapl:0", "package-0", "77");
  EXPECT_EQ(run("-- workload spin 0.1").source("cpu_energy"), "estimated");
}

TEST_F(Rapl, ADanglingZoneGivesTheReasonAndTheRemedy) {
  sh("mkdir -p sys/class/powercap; ln -s ../../devices/gone sys/class/powercap/intel-rapl:0");
  const Result result = run("-- true");
  EXPECT_EQ(result.text("/status"), "ok");
  EXPECT_THAT(result.message("cpu_estimated"), HasSubstr("leads nowhere"));
  EXPECT_THAT(result.message("cpu_estimated"), HasSubstr("Mount"));
}

TEST_F(RootRapl, ACounterForRootOnlyGivesTheReasonAndTheRemedy) {
  add_zone("intel-rapl:0", "package-0", "0");
  const Finished finished =
      sh("cp $(command -v wattmark) .; chmod -R a+rwX .; chmod 400 sys/class/powercap/*/energy_uj;"
         "setpriv --reuid 65534 --regid 65534 --clear-groups ./wattmark run --out r -- true");
  EXPECT_EQ(finished.status, 0);
  EXPECT_THAT(finished.errors, HasSubstr("only root may read RAPL"));
  EXPECT_THAT(finished.errors, HasSubstr("chmod a+r"));
  EXPECT_EQ(show().source("cpu_energy"), "estimated");
}

TEST_F(Rapl, WarnsWhenOtherWorkUsesThePackage) {
  add_zone("intel-rapl:0", "package-0", "0");
  start("exec workload spin 30");
  EXPECT_THAT(run_setting("./set intel-rapl:0 50000000; sleep 1").codes(), Contains("cpu_shared"));
}

TEST_F(Rapl, OverlappingRunsCountItOnceInTheirSet) {
  add_zone("intel-rapl:0", "package-0", "0");
  sh(R"(for i in 1 2 3 4; do
          wattmark run --out runs/$i --interval 100ms -- sh -c "workload await done yes; sleep 0.$i" &
          workload await runs/$i/events.jsonl trial_started; ./await-reading runs/$i
        done
        ./set intel-rapl:0 1000000000
        for i in 1 2 3 4; do ./await-reading runs/$i; done
        echo yes >done; wait)");
  run_setting("./set intel-rapl:0 1050000000");
  sh("mv r runs/later");
  const Result set = show("runs");
  for (int i = 0; i < 4; ++i)
    EXPECT_NEAR(set.number(strf("/runs/{}/metrics/cpu_energy/total", i)), 1000, 1e-6);
  EXPECT_NEAR(set.value("cpu_energy"), 1050, 1e-6);
  EXPECT_NEAR(set.value("energy"), 1050, 1e-6);
  EXPECT_NEAR(set.value("carbon"), 1050 / 3.6e6 * 472.94, 1e-6);
}

}  // namespace
}  // namespace wattmark::test

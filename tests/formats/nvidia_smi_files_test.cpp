// Logs that people's scripts and launchers have written: which GPU a row is of, and when it was
// taken. The inputs in files/ are invented.

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class SmiFiles : public Sandbox {
 protected:
  SmiFiles() { sh(strf("cp '{}'/tests/formats/files/*.csv .", source_folder())); }

  Result changed(const std::string& script, const std::string& options = "") {
    sh(strf("{{ {}; }} >log.csv", script));
    return show("log.csv " + options);
  }
  /// Writes 20 bursts, a second apart. `cells` gives what follows the stamp, from a row's burst and
  /// its place in it.
  void write_bursts(const std::string& headings, int size, int milliseconds_apart,
                    const std::function<std::string(int, int)>& cells) {
    std::string log = "timestamp, " + headings + "\n";
    for (int burst = 0; burst < 20; ++burst) {
      for (int place = 0; place < size; ++place) {
        log += strf("2026/03/14 09:00:{:02}.{:03}, {}\n", burst, place * milliseconds_apart,
                    cells(burst, place));
      }
    }
    write("log.csv", log);
  }
  /// From 0 to 20, with no short cycle.
  static int noise(int burst, int place) {
    return (burst * burst * 7 + place * (burst + 3) * 5) % 21;
  }
  static void expect_read(const Result& result, size_t gpus, double joules) {
    EXPECT_EQ(result.size("/gpus"), gpus);
    EXPECT_NEAR(result.value("gpu_energy"), joules, 1e-3);
    EXPECT_FALSE(result.is_partial("gpu_energy"));
  }
};

TEST_F(SmiFiles, OneGpuPolledInBurstsIsOne) {
  expect_read(show("smi-one-gpu-bursts.csv"), 1, 733);
  expect_read(show("smi-lms1-uneven.csv"), 1, 240.4);
  const Result stalled = show("smi-lms1-stalls.csv");
  expect_read(stalled, 1, 52.4);
  EXPECT_THAT(stalled.codes("notes"), Not(Contains("rows_skipped")));
}

TEST_F(SmiFiles, ThePausesBetweenBurstsAreNotGaps) {
  expect_read(changed("sed -E 's/:0([0-7])\\./:\\10./; s/09:00:60/09:01:00/; s/09:00:70/09:01:10/' "
                      "smi-one-gpu-bursts.csv"),
              1, 7033);
}

TEST_F(SmiFiles, OneGpuWhoseLoadVariesIsOneThoughPolledInBursts) {
  write_bursts("power.draw, temperature.gpu", 4, 110, [](int burst, int place) {
    return strf("{}, {}", 100 + noise(burst, place), 50 + burst / 3);
  });
  EXPECT_EQ(show("log.csv").size("/gpus"), 1U);
  EXPECT_THAT(show("log.csv").codes(), IsEmpty());
}

TEST_F(SmiFiles, CardsUnderOneLoadAreToldApartByASteadyDifference) {
  for (const int milliseconds_apart : {2, 110}) {
    write_bursts("power.draw", 4, milliseconds_apart, [](int burst, int place) {
      return std::to_string(100 + 10 * noise(burst, 0) + 3 * place + noise(burst, place) % 2);
    });
    EXPECT_EQ(show("log.csv").size("/gpus"), 4U) << milliseconds_apart;
  }
}

TEST_F(SmiFiles, BurstsThatFitOneGpuAndSeveralAreRefused) {
  sh("sed -E 's/\\.[0-9]{3},/,/' smi-one-gpu-bursts.csv >log.csv");
  expect_refusal("wattmark show log.csv", 2, "--gpu-count");
  expect_read(show("log.csv --gpu-count 4"), 4, 2800);
}

TEST_F(SmiFiles, CardsThatPlainlyDifferNeedNoFractionsOfASecond) {
  expect_read(changed("cut -d, -f2,4 smi-two-hosts.csv | sed -E 's/^ //; s/\\.[0-9]{3},/,/'"), 2,
              3000);
}

TEST_F(SmiFiles, AScriptsColumnMayNameTheGpu) {
  for (const char* heading : {"gpu", "GPU ID", "gpu_index", "device"})
    expect_read(changed(strf("sed '1s/,gpu,/,{},/' smi-gpu-column.csv", heading)), 2, 4000);
}

TEST_F(SmiFiles, AColumnCalledGpuMayHoldSomethingElse) {
  write_bursts("gpu, power.draw", 1, 0,
               [](int burst, int) { return strf("{}, 100", 80 + noise(burst, 0) % 3); });
  expect_read(show("log.csv"), 1, 1900);
  write_bursts("gpu, power.draw", 2, 1,
               [](int, int place) { return strf("A100, {}", 100 + 100 * place); });
  expect_read(show("log.csv"), 2, 5700);
}

TEST_F(SmiFiles, AColumnCalledTaskMayHoldThePhasesOfOneJob) {
  write_bursts("task, index, power.draw", 1, 0,
               [](int burst, int) { return strf("{}, 0, 100", burst % 5 < 4 ? "train" : "test"); });
  expect_read(show("log.csv"), 1, 1900);
  write_bursts("task, index, power.draw", 1, 0,
               [](int burst, int) { return strf("{}, 0, 100", burst / 5); });
  expect_read(show("log.csv"), 1, 1900);
}

TEST_F(SmiFiles, EachHostHasGpusOfItsOwn) {
  for (const char* change : {"cat", "sed 1s/hostname/node/", "cut -d, -f1,2,4", "sort -s -k1,1",
                             "sed -E '1s/hostname,/n1:/; s/^(n.),/\\1:/'"}) {
    SCOPED_TRACE(change);
    const Result result = changed(strf("{} smi-two-hosts.csv", change));
    expect_read(result, 2, 3000);
    EXPECT_THAT(result.message("gpus_inferred"), HasSubstr("0 is on n1, 1 is on n2"));
  }
  EXPECT_EQ(changed("grep -v n2 smi-two-hosts.csv").text("/host/name"), "n1");
}

TEST_F(SmiFiles, HostsThatNoColumnNamesAreFoundOrDoubted) {
  const Result result = show("smi-two-hosts-plain.csv");
  expect_read(result, 4, 6000);
  EXPECT_THAT(result.codes(), ElementsAre("gpus_unclear"));
  // One machine logged twice would look the same as these.
  const std::string alike = "sed 's/200.00/100.00/' smi-two-hosts-plain.csv";
  EXPECT_THAT(changed(alike).message("gpus_unclear"), HasSubstr("--gpu-count 4"));
  expect_read(changed(alike, "--gpu-count 4"), 4, 4000);
}

TEST_F(SmiFiles, SrunsTasksHaveGpusOfTheirOwnUnlessTheLogOrTheUserSaysNot) {
  const Result result = show("smi-srun-label.csv");
  expect_read(result, 2, 3000);
  EXPECT_THAT(result.message("gpus_unclear"), HasSubstr("task labels, as from srun"));
  const std::string one_card = "sed 's/200.00/100.00/' smi-srun-label.csv";
  expect_read(changed(one_card, "--gpu-count 1"), 1, 1020);
  const Result by_uuid = changed(one_card + " | sed 's/index/uuid/; s/, 0,/, GPU-a,/'");
  expect_read(by_uuid, 1, 1020);
  EXPECT_THAT(by_uuid.codes(), IsEmpty());
}

TEST_F(SmiFiles, StampsMayBeThoseOfDate) {
  for (const char* script :
       {"cat smi-epoch.csv", "sed -E 's/^([0-9]+),/\\1000,/' smi-epoch.csv",
        "sed -E 's/^([0-9]+),/\\1.000000000,/; s/timestamp/time/' smi-epoch.csv",
        "sed -E 's/^17734788(..)/Sat Mar 14 09:00:\\1 UTC 2026/' smi-epoch.csv",
        "sed -E 's/^17734788(..)/2026-03-14 09:00:\\1,000/' smi-epoch.csv"}) {
    SCOPED_TRACE(script);
    const Result result = changed(script);
    expect_read(result, 1, 2000);
    EXPECT_EQ(result.text("/started"), "2026-03-14T09:00:00.000Z");
  }
  const Result iso = show("smi-iso-ns.csv");
  expect_read(iso, 1, 2000);
  EXPECT_EQ(iso.text("/started"), "2026-03-14T09:00:00.123Z");
}

TEST_F(SmiFiles, AGlitchCostsOneReading) {
  expect_read(show("smi-utilization-glitch.csv"), 1, 2000);
  expect_read(changed("sed 1d smi-utilization-glitch.csv",
                      "--columns timestamp,index,power.draw,power.limit,utilization.gpu"),
              1, 2000);
  const Result over_limit = show("smi-power-far-over-limit.csv");
  EXPECT_NEAR(over_limit.value("gpu_energy"), 120, 1e-6);
  EXPECT_THAT(over_limit.codes(), Contains("sensor_implausible"));
}

TEST_F(SmiFiles, OtherOutputInARowCostsThatCellOrRow) {
  const Result cell = changed("sed '4s/$/Epoch 3/' smi-epoch.csv");
  expect_read(cell, 1, 2000);
  EXPECT_THAT(cell.message("part_unreadable"), HasSubstr("line 4: '200.00Epoch 3'"));
  for (const char* change : {"2s/$/, loss 3/", "4s/, 0,/, 0done,/"}) {
    const Result row = changed(strf("sed '{}' smi-epoch.csv", change));
    EXPECT_EQ(row.size("/gpus"), 1U) << change;
    EXPECT_THAT(row.message("rows_skipped"), HasSubstr("1 row")) << change;
  }
}

TEST_F(SmiFiles, ADamagedCellsWarningIsStored) {
  sh("sed '4s/$/x/' smi-epoch.csv >log.csv; wattmark import log.csv --out r; rm r/summary.json");
  EXPECT_THAT(show().codes(), ElementsAre("part_unreadable"));
}

TEST_F(SmiFiles, AHeaderThatIsNotKnownIsNotCalledMissing) {
  expect_refusal("wattmark show smi-own-header.csv", 2,
                 "its headings are unknown (timestamp, gpu_index, power_w, util_percent)");
  expect_refusal(
      "sed s/energy_consumed/kwh/ codecarbon-emissions.csv >other.csv; wattmark show other.csv", 2,
      "not a format that wattmark reads");
}

}  // namespace
}  // namespace wattmark::test

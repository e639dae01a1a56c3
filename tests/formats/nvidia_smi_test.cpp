#include <tuple>

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class Smi : public Sandbox {
 protected:
  Result shown(const std::string& log, const std::string& options = "") {
    write("log.csv", log);
    return show("log.csv " + options);
  }
  void expect_refused(const std::string& log, const std::string& cause,
                      const std::string& options = "") {
    write("log.csv", log);
    expect_refusal("wattmark show log.csv " + options, 2, cause);
  }
  static Path recorded(const std::string& name) { return shared_data() / "gpu" / name; }
};

// 100, 200 and 100.5 W a second apart: 300.25 J.
const char* const kClean =
    "timestamp, power.draw [W], memory.used [MiB]\n"
    "2026/04/21 19:00:00.250, 100.00 W, 1500 MiB\n"
    "2026/04/21 19:00:01.250, 200.00 W, 2048 MiB\n"
    "2026/04/21 19:00:02.250, 100.50 W, 1500 MiB\n";

TEST_F(Smi, ImpossibleReadingsInALogAreLeftOut) {
  const Result result = shown(
      "timestamp, power.draw [W], power.limit [W], utilization.gpu [%]\n"
      "2026/04/21 19:00:00, 100.00 W, 150.00 W, 40 %\n"
      "2026/04/21 19:00:01, 593.00 W, 150.00 W, 2619 %\n"
      "2026/04/21 19:00:02, 100.00 W, 150.00 W, 4294967295 %\n"
      "2026/04/21 19:00:03, 100.00 W, 150.00 W, 40 %\n");
  EXPECT_DOUBLE_EQ(result.value("gpu_energy"), 300);
  EXPECT_DOUBLE_EQ(result.value("gpu_utilization_mean"), 40);
  EXPECT_THAT(result.codes(), ElementsAre("sensor_implausible"));
}

TEST_F(Smi, LogsAsPeopleSaveThemReadLikeACleanOne) {
  write("clean.csv", kClean);
  for (const char* change : {
           "cat",
           "sed 's/ W,/,/; s/ MiB$//'",
           "sed 's/$/\\r/; 1s/^/\\xEF\\xBB\\xBF/'",
           "iconv -t UTF-16",
           "iconv -t UTF-16BE",
           "sed '1h; 3G'",
           "sed '2,$s/^/Tue Apr 21 19:00:00 UTC 2026\\n/'",
           "sed '2,$s/^/2026-04-21 19:00:00\\n/'",
           "sed -E 's/^([^,]*),([^,]*),(.*)/\\1,\\2,\\3,\\2,\\1/'",
           "sed '1i $ nvidia-smi --query-gpu=timestamp,power.draw,memory.used --format=csv -l "
           "1\\n'; echo '^C'",
           "sed -E '2,$s/\\./,/g; s/, /;/g; s|2026/04/21|21.04.2026|; s/([12])(...) MiB/\\1.\\2/'",
           "sed 's/, /\",\"/g; s/.*/\"&\",,/'",
           "sed 's/, /\\t/g'",
           "sed '2,$s/.*/\\x1b[32m&\\x1b[0m/'",
           "cat; printf '2026/04/21 19:00:03.250, 100.00 W, 9'",
           "cat; printf '2026/04/21 19:00:03.250, 1'",
           R"(sed -E '1s/([a-z.]+) (\[[A-Za-z]+\])/"\1\n\2"/g')",
           R"(sed '1s/$/, note/; 2,$s/$/, "two\nlines"/')",
           R"(sed '3i 2026/04/21 19:00:00.750, "1\n9 W", 9 MiB')",
           "head -c -1",
           "{ read -r header; echo \"$header\"; tac; }",
       }) {
    SCOPED_TRACE(change);
    sh(strf("{{ {}; }} <clean.csv >log.csv", change));
    const Result result = show("log.csv");
    EXPECT_DOUBLE_EQ(result.value("gpu_energy"), 300.25);
    EXPECT_EQ(result.value("wall_time"), 2);
    EXPECT_EQ(result.value("gpu_memory_used_max"), 0x1p31);
    EXPECT_EQ(result.text("/started"), "2026-04-21T19:00:00.250Z");
    EXPECT_THAT(result.codes(), IsEmpty());
  }
}

TEST_F(Smi, MissingValuesAreAbsentAndNotZero) {
  const Result result = shown(
      "timestamp, power.draw [W], utilization.gpu [%], temperature.gpu, fan.speed [%], clocks.sm "
      "[MHz], memory.used [MiB]\n"
      "2026/04/21 19:00:00.000, 100.00, [N/A], N/A, , -, [Not Supported]\n"
      "2026/04/21 19:00:01.000, [Unknown Error], [N/A], N/A, , -, [Requested functionality has "
      "been deprecated]\n"
      "2026/04/21 19:00:02.000, 100.00, [N/A], N/A, , -, [Not Supported]\n");
  EXPECT_EQ(result.value("gpu_energy"), 200);
  for (const char* name :
       {"utilization_mean", "temperature_max", "fan_mean", "clock_mean", "memory_used_max"}) {
    EXPECT_TRUE(result.has(strf("/gpus/0/absent/gpu_{}", name))) << name;
  }
}

TEST_F(Smi, SeveralGpusAreToldApartWithOrWithoutAnIndex) {
  for (const bool has_index : {true, false}) {
    for (const int gpus : {2, 4, 8}) {
      std::string log =
          has_index ? "timestamp, power.draw [W], index\n" : "timestamp, power.draw [W]\n";
      for (int row = 0; row < 11 * gpus; ++row) {
        log += strf("2026/04/21 19:00:{:02}.{:03}, {}.00{}\n", row / gpus,
                    row % gpus * gpus / 2 % 1000, 100 * (1 + row % gpus),
                    has_index ? strf(", {}", row % gpus) : "");
      }
      const Result result = shown(log);
      ASSERT_EQ(result.size("/gpus"), gpus);
      EXPECT_NEAR(result.number("/gpus/1/metrics/gpu_energy/value"), 2000, 1e-6);
      EXPECT_NEAR(result.value("gpu_energy"), 500 * gpus * (gpus + 1), 1e-6);
      EXPECT_FALSE(result.is_partial("gpu_energy"));
    }
  }
}

TEST_F(Smi, GpusWithNoPauseBetweenPollsAreFoundByTheirRhythmOrDoubted) {
  const auto log_with = [](int milliseconds_per_row) {
    std::string log = "timestamp, power.draw [W]\n";
    for (int row = 0; row < 4 * 101; ++row) {
      const int time = row / 4 * 100 + row % 4 * milliseconds_per_row;
      log += strf("2026/04/21 19:00:{:02}.{:03}, {}.00\n", time / 1000, time % 1000,
                  100 + 50 * (row % 4));
    }
    return log;
  };
  EXPECT_NEAR(shown(log_with(23)).value("gpu_energy"), 7000, 1e-6);
  EXPECT_THAT(shown(log_with(25)).message("gpus_unclear"), HasSubstr("--gpu-count 4"));
  EXPECT_NEAR(shown(log_with(25), "--gpu-count 4").value("gpu_energy"), 7000, 1e-6);
}

TEST_F(Smi, OneGpuPolledUnevenlyStaysOne) {
  std::string log = "timestamp, power.draw [W]\n";
  for (int row = 0; row <= 100; ++row)
    log += strf("2026/04/21 19:00:00.{:03}, {}.00\n", row / 2 * 15 + row % 2 * 9, 100 + row / 10);
  EXPECT_EQ(shown(log).size("/gpus"), 1U);
}

TEST_F(Smi, ImpossibleValuesAreNotBelieved) {
  EXPECT_EQ(shown("timestamp, power.draw\n2026/04/21 19:00:00.0, 10\n2026/04/21 19:00:01.0, "
                  "4294967.29\n2026/04/21 19:00:02.0, 10\n")
                .value("energy"),
            20);
  expect_refused("2026/04/21 19:00:00.0, 50, 250\n", "'250' is not a value of utilization.gpu",
                 "--columns timestamp,power.draw,utilization.gpu");
}

TEST_F(Smi, TwoCardsWithOneIndexAreToldApartByTheirUuids) {
  const Result result = shown(
      "timestamp, index, uuid, power.draw\n2026/04/21 19:00:00.0, 0, GPU-a, 10\n"
      "2026/04/21 19:00:00.0, 0, GPU-b, 20\n2026/04/21 19:00:01.0, 0, [Unknown Error], 10\n"
      "2026/04/21 19:00:01.0, 0, GPU-b, 20\n");
  EXPECT_EQ(result.size("/gpus"), 2U);
  EXPECT_EQ(result.value("gpu_energy"), 30);
}

TEST_F(Smi, TwoLogsOfOneCardAtOneTimeCountOnce) {
  write("a.csv", kClean);
  sh("wattmark import a.csv a.csv --host node7 --out same; wattmark import a.csv a.csv --out "
     "unknown");
  EXPECT_NEAR(show("same").value("energy"), 300.25, 1e-3);
  EXPECT_NEAR(show("unknown").value("energy"), 600.5, 1e-3);
}

TEST_F(Smi, AGapIsJudgedByTheLogsOwnPeriod) {
  std::string log = "timestamp, power.draw [W]\n";
  for (const int minute : {0, 1, 2, 3}) log += strf("2026/04/21 19:{:02}:00.000, 10.00\n", minute);
  EXPECT_FALSE(shown(log).is_partial("gpu_energy"));
  const Result gapped = shown(log + "2026/04/21 19:30:00.000, 10.00\n");
  EXPECT_EQ(gapped.value("gpu_energy"), 1800);
  EXPECT_TRUE(gapped.is_partial("gpu_energy"));
  EXPECT_THAT(gapped.codes(), ElementsAre("sensor_gap"));
}

TEST_F(Smi, TheEndOfSummerTimeNeedsTheZone) {
  const std::string log =
      "timestamp, power.draw [W]\n2026/10/25 01:59:58.000, 10.00\n2026/10/25 01:59:59.000, 10.00\n"
      "2026/10/25 01:00:00.000, 10.00\n2026/10/25 01:00:01.000, 10.00\n";
  const Result zoned = shown(log, "--timezone Europe/London");
  EXPECT_EQ(zoned.value("gpu_energy"), 30);
  EXPECT_EQ(zoned.text("/origin/timezone"), "Europe/London");
  EXPECT_EQ(zoned.text("/started"), "2026-10-25T00:59:58.000Z");
  const Result unzoned = shown(log);
  EXPECT_EQ(unzoned.value("gpu_energy"), 20);
  EXPECT_EQ(unzoned.text("/origin/timezone"), "UTC");
  EXPECT_THAT(unzoned.codes(), ElementsAre("clock_stepped"));
}

TEST_F(Smi, AnImpossibleTimeZoneIsRefused) {
  expect_refused(kClean, "unknown time zone '+99:99'", "--timezone +99:99");
}

TEST_F(Smi, TheLocalZoneMayBeARuleInsteadOfAName) {
  environment["TZ"] = "JST-9";
  EXPECT_EQ(shown(kClean).text("/started"), "2026-04-21T10:00:00.250Z");
}

TEST_F(Smi, ThrottlingIsReadFromTheReasonColumns) {
  const Result result = shown(
      "timestamp, clocks_throttle_reasons.sw_thermal_slowdown, "
      "clocks_throttle_reasons.sw_power_cap\n"
      "2026/04/21 19:00:00.000, Active, Not Active\n2026/04/21 19:00:04.000, Active, Not Active\n");
  EXPECT_EQ(result.value("gpu_throttled_heat_time"), 4);
  EXPECT_EQ(result.value("gpu_throttled_power_cap_time"), 0);
}

TEST_F(Smi, ALogWithNoHeaderAsksForItsColumns) {
  const std::string log =
      "2026/04/21 19:00:00.000, 7 %, 50.00 W\n2026/04/21 19:00:05.000, 7 %, 50.00 W\n";
  expect_refused(log, "Name its 3 columns as --query-gpu did, for example --columns");
  EXPECT_EQ(shown(log, "--columns timestamp,utilization.gpu,power.draw").value("gpu_energy"), 250);
  expect_refused(log, "line 1 has 3 cells, but --columns names 2",
                 "--columns timestamp,power.draw");
  expect_refused(log, "'7 %' is not a value of power.draw",
                 "--columns timestamp,power.draw,utilization.gpu");
  expect_refused(log, "Did you mean 'power.draw'?",
                 "--columns timestamp,utilization.gpu,power.drw");
}

TEST_F(Smi, WhatCannotBeReadWithCertaintyIsRefused) {
  const std::string header = "timestamp, power.draw [W]\n";
  expect_refused("", "empty");
  expect_refused("Dear diary,\n", "not a log");
  expect_refused(header, "no whole row");
  expect_refused("power.draw [W], utilization.gpu [%]\n50 W, 3 %\n", "no timestamp column");
  expect_refused(header + "00:00.2, 50\n", "line 2: '00:00.2' is not a date and time");
  expect_refused(header + "21/04/2026 19:00, 50\n", "lost its seconds");
  expect_refused(header + "03/04/2026 19:00:00, 50\n", "day or its month first");
  expect_refused(header + "2026/04/21 19:00:00.0, fifty\n",
                 "line 2: 'fifty' is not a value of power.draw");
  expect_refused(header +
                     "2026/04/21 19:00:00, 50\n2026/04/21 19:00:00, 50\n2026/04/21 19:00:01, "
                     "50\n2026/04/21 19:00:01, 50\n",
                 "one GPU or of several");
}

TEST_F(Smi, ImportStoresWhatShowShows) {
  write("a.csv", kClean);
  const Result imported(
      sh("wattmark import a.csv --out r --host node7 --carbon fixed:360 --json").output);
  sh("rm r/summary.json");
  for (const Result& result :
       {imported, show(), show("<(cat a.csv) --host node7 --carbon fixed:360")}) {
    EXPECT_DOUBLE_EQ(result.value("energy"), 300.25);
    EXPECT_DOUBLE_EQ(result.value("carbon"), 0.030025);
    EXPECT_EQ(result.text("/host/name"), "node7");
  }
  sh("wattmark import a.csv a.csv --out both");
  EXPECT_EQ(show("both").size("/runs"), 2U);
  expect_refusal("wattmark import a.csv missing.csv --out none", 2, "missing.csv");
  EXPECT_FALSE(exists("none"));
}

TEST_F(Smi, RecordedLogsGiveTheirPublishedEnergies) {
  if (shared_data().empty()) GTEST_SKIP() << "no shared data";
  for (const auto& [file, seconds, joules] :
       {std::tuple("a100-nounits-instant.csv", 12.678, 1308.8),
        {"inference-units-pcie.csv", 65.332, 5559.2},
        {"k40m-nounits-step.csv", 16.261, 1232.8},
        {"rtx3090-nounits-average-instant.csv", 12.326, 2872.0},
        {"training-noheader-units.csv --columns "
         "timestamp,utilization.gpu,utilization.memory,memory.used,memory.free,"
         "temperature.gpu,power.draw",
         9636.953, 159221.0}}) {
    const Result result = show((recorded("nvidia-smi") / file).string());
    EXPECT_NEAR(result.value("gpu_energy"), joules, 0.06) << file;
    EXPECT_NEAR(result.value("wall_time"), seconds, 1e-6) << file;
    EXPECT_THAT(result.codes(), IsEmpty()) << file;
  }
}

TEST_F(Smi, RecordedSnapshotsGiveTheStateAndNoEnergy) {
  if (shared_data().empty()) GTEST_SKIP() << "no shared data";
  for (const char* card : {"h100-mig", "l40s", "rtx2080s", "h100"}) {
    EXPECT_TRUE(show(recorded(strf("snapshot/{}-all-fields.csv", card))).has("/absent/gpu_energy"))
        << card;
  }
  const Result h100 = show(recorded("snapshot/h100-all-fields.csv"));
  EXPECT_EQ(h100.value("gpu_power_max"), 631.95);
  EXPECT_EQ(h100.value("gpu_thermal_margin_min"), 26);
  EXPECT_EQ(h100.text("/host/driver"), "590.48.01");
}

}  // namespace
}  // namespace wattmark::test

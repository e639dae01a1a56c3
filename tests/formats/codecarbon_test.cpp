// files/codecarbon.csv is made up, in the layout of CodeCarbon 2.8. Its first run was flushed once,
// its second has a PUE of 1.5, and its third lost its two empty GPU cells when it was appended.

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

class CodeCarbon : public Sandbox {
 protected:
  CodeCarbon() {
    sh(strf("cp '{}/tests/formats/files/codecarbon.csv' emissions.csv", source_folder()));
  }

  static constexpr double kEnergy = (1 + 0.3 / 1.5 + 0.01) * 3.6e6;
};

TEST_F(CodeCarbon, EachRunCountsOnceAndIsLabelledReported) {
  const Result set = json("wattmark import emissions.csv --out s");
  ASSERT_EQ(set.size("/runs"), 3);
  EXPECT_NEAR(set.value("energy"), kEnergy, 1e-3);
  EXPECT_NEAR(set.value("carbon"), 100 + 120 + 4, 1e-9);
  EXPECT_EQ(set.source("energy"), "reported");
  EXPECT_EQ(set.number("/runs/0/metrics/wall_time/value"), 7200);
  EXPECT_EQ(set.text("/runs/0/started"), "2025-03-14T10:00:00.000Z");
  EXPECT_EQ(set.text("/runs/0/gpus/1/name"), "NVIDIA A100-SXM4-40GB");
  EXPECT_EQ(set.text("/runs/1/name"), "tune, v2");
  EXPECT_EQ(set.number("/runs/1/carbon_source/pue"), 1.5);
  EXPECT_EQ(set.size("/runs/2/gpus"), 0);
  EXPECT_EQ(set.size("/runs/2/warnings"), 0);
}

TEST_F(CodeCarbon, AFileThatHasGrownCanBeImportedAgain) {
  sh("head -2 emissions.csv >early.csv; wattmark import early.csv --out s/a; wattmark import "
     "emissions.csv --out s/b");
  const Result stated = json("wattmark statement s");
  EXPECT_NEAR(stated.number("/energy"), kEnergy, 1e-3);
  EXPECT_NEAR(stated.number("/gpu_hours"), 4.5, 1e-9);
  EXPECT_EQ(stated.number("/reported_share"), 1);
  EXPECT_THAT(stated.codes(), ElementsAre("run_copied"));
  EXPECT_NEAR(json("wattmark list s").value("energy"), kEnergy, 1e-3);
  EXPECT_THAT(stated.text("/text"),
              AllOf(HasSubstr("100% was reported by CodeCarbon"),
                    HasSubstr("400 g CO2e/kWh, the figure that CodeCarbon gave for Germany")));
}

TEST_F(CodeCarbon, AnotherGridIsChargedOnTheEnergyWithoutItsPue) {
  EXPECT_NEAR(json("wattmark import emissions.csv --carbon fixed:100 --pue 2").value("carbon"),
              kEnergy / 3.6e6 * 200, 1e-6);
}

TEST_F(CodeCarbon, ASpreadsheetsCopyAndJoinedFilesGiveTheSame) {
  sh(R"(sed -E 's/"tune, v2"/tune/; s/,/;/g; s/([0-9])\.([0-9]+(e-0.)?(;|$))/\1,\2/g; s/$/\r/
                s|^2025-(..)-(..)T|\2/\1/2025 |' emissions.csv >excel.csv
        (head -3 emissions.csv; head -1 emissions.csv; tail -2 emissions.csv) >joined.csv
        (sed '$s/$/,,/' emissions.csv; echo Total,,,,13200,0.274,,,,,,,,1.81,,,,,,,,,,,,,,,,,,) >padded.csv)");
  for (const char* file : {"excel.csv", "joined.csv", "padded.csv"}) {
    EXPECT_NEAR(show(file).value("energy"), kEnergy, 1e-3) << file;
    EXPECT_EQ(show(file).size("/runs/2/gpus"), 0) << file;
    EXPECT_EQ(show(file).text("/runs/0/started"), "2025-03-14T10:00:00.000Z") << file;
  }
}

TEST_F(CodeCarbon, RowsThatMayBeOfOneMachineOrHaveNoDateAreSaidToBe) {
  sh("(cat emissions.csv; sed -n 3s/11111111/44444444/p emissions.csv) >ranks.csv");
  const Result ranks = json("wattmark statement ranks.csv");
  EXPECT_THAT(ranks.text("/warnings/0/message"), HasSubstr("up to 1 kWh is counted twice"));
  EXPECT_THAT(ranks.text("/text"), Not(HasSubstr("each sensor once")));
  sh("sed 's|2025-03-14T|01/03/2025 |; s/prepare/energy_consumed_test/' emissions.csv "
     ">undated.csv");
  EXPECT_THAT(json("wattmark statement undated.csv").text("/text"),
              HasSubstr("3 runs (1 undated, and the rest from 2025-04-20"));
  EXPECT_THAT(json("wattmark statement undated.csv --since 2020").codes(),
              ElementsAre("date_unclear"));
}

TEST_F(CodeCarbon, TheFirstReleasesColumnsAreRead) {
  write("old.csv",
        "timestamp,experiment_id,project_name,duration,emissions,energy_consumed,country_name\n"
        "2021-10-27T10:00:00,a,one,60,0.5,1,USA\n2021-10-27T11:00:00,b,two,60,1,2,USA\n");
  EXPECT_EQ(show("old.csv").value("energy"), 3 * 3.6e6);
}

TEST_F(CodeCarbon, ADamagedRowCostsThatRowAndIsNamed) {
  sh("head -c -70 emissions.csv >cut.csv; sed 's/,0.3,Germany/,-0.3,Germany/' emissions.csv "
     ">negative.csv");
  for (const auto& [file, cause] :
       Named<std::string>{{"cut.csv", "line 5 is cut short"},
                          {"negative.csv", "line 4 has '-0.3' for energy_consumed"}}) {
    const Result set = show(file);
    EXPECT_EQ(set.size("/runs"), 2);
    EXPECT_THAT(set.text("/runs/0/warnings/0/message"), HasSubstr(cause));
  }
  EXPECT_THAT(json("wattmark statement cut.csv").text("/text"), HasSubstr("at least"));
  write("tasks.csv",
        "task_name,timestamp,run_id,duration,energy_consumed\nload,2025-01-01T00:00:00,a,1,1\n");
  expect_refusal("wattmark import tasks.csv", 2, "Import emissions.csv");
}

}  // namespace
}  // namespace wattmark::test

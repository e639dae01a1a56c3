// Carbon during a run, filled in later, and planned.

#include <algorithm>
#include <cmath>
#include <set>

#include "run/grid_follower.hpp"
#include "support/carbon_sandbox.hpp"

namespace wattmark::test {
namespace {

using LiveCarbon = CarbonSandbox;

TEST_F(LiveCarbon, ARunIsChargedAtTheSlotThatItIsIn) {
  serve();
  const Result result = run("--carbon gb:London --work 10:image -- workload spin 0.2");
  const double begin = result.number("/carbon_slots/0/unix_begin");
  EXPECT_EQ(result.number("/carbon_slots/0/intensity"), 100 + std::fmod(begin, 86400) / 360);
  EXPECT_NEAR(result.value("carbon"),
              result.value("energy") / 3.6e6 * result.value("carbon_intensity"), 1e-12);
  EXPECT_DOUBLE_EQ(result.value("carbon_per_unit"), result.value("carbon") / 10);
  EXPECT_THAT(result.codes(), Not(Contains("carbon_incomplete")));
  EXPECT_THAT(living(), ElementsAre("grid_service"));
}

TEST_F(LiveCarbon, PhasesAndTheLiveViewFollowTheSlots) {
  write_fast_grid();
  const int job = start(
      "exec wattmark run --out r --carbon file:grid.csv -- sh -c "
      "'for i in $(seq 22); do workload spin 0.01; sleep 0.1; done; wattmark mark wait; "
      "until [ -e done ]; do sleep 0.1; done'");
  wait_for_text("r/events.jsonl", "marked");
  const int watcher = start("exec wattmark watch r 2> seen");
  wait_for_text("seen", "\n");
  EXPECT_THAT(read("seen"), ::testing::ContainsRegex("[0-9] [um]g CO2  [13]00 g/kWh"));
  write("done", "");
  wait_for(job);
  wait_for(watcher);
  const Result result = show();
  EXPECT_GE(result.size("/carbon_slots"), 3);
  EXPECT_GT(result.value("carbon_intensity"), 100);
  EXPECT_LT(result.value("carbon_intensity"), 300);
  EXPECT_GT(result.number("/phases/0/metrics/carbon/value"), 0);
}

TEST_F(LiveCarbon, ALongRunAsksAgainEveryHalfHour) {
  serve();
  // The clocks run 1200 times as fast, so half an hour takes 1.5 s.
  const int job = start(
      "faketime -f '+0 x1200' wattmark run --out r --interval 30s --carbon gb:London -- "
      "sh -c 'until [ -e done ]; do sleep 120; done'");
  // At that speed a busy machine can make a request time out, so any three in a row will do.
  wait_until([&] {
    std::set<double> half_hours;
    for (const std::string& request : requests()) {
      const size_t end = request.find("Z/fw48h");
      if (end == std::string::npos) continue;
      const size_t begin = request.rfind('/', end) + 1;
      half_hours.insert(std::floor(unix_time_of(request.substr(begin, end - begin)) / 1800));
    }
    return std::any_of(half_hours.begin(), half_hours.end(), [&](double first) {
      return half_hours.contains(first + 1) && half_hours.contains(first + 2);
    });
  });
  write("done", "");
  const Finished finished = wait_for(job);
  EXPECT_EQ(finished.status, 0) << finished.errors;
}

TEST(GridRefresh, IsNeverMoreThanHalfAnHourAwayAndBacksOffOnFailure) {
  const auto wait = [](double now, double known_until, int failures,
                       std::optional<Seconds> told = {}) {
    return next_refresh(Seconds(now), Seconds(known_until), failures, told).value - now;
  };
  for (int now = 3600; now < 7200; now += 7) {
    for (const int failures : {0, 1, 5, 100}) {
      EXPECT_GT(wait(now, 1e9, failures), 0);
      EXPECT_LE(wait(now, 1e9, failures, Seconds(1e6)), 1800);
    }
  }
  EXPECT_EQ(wait(3700, 1e9, 0), 1705);
  EXPECT_EQ(wait(3700, 3900, 0), 201);
  EXPECT_EQ(wait(3700, 0, 1), 15);
  EXPECT_EQ(wait(3700, 0, 3), 60);
  EXPECT_EQ(wait(3700, 0, 1, Seconds(120)), 120);
}

TEST_F(LiveCarbon, AFailingServiceCostsOnlyTheCarbonAndAFillRestoresIt) {
  for (const std::string mode : {"hang", "status 500", "status 429", "reply"}) {
    SCOPED_TRACE(mode);
    reply_with("null");
    set_mode(mode);
    const Result result = run("--carbon gb:London -- sh -c 'workload spin 0.1; exit 7'");
    EXPECT_EQ(result.number("/exit_code"), 7);
    EXPECT_GT(result.value("energy"), 0);
    EXPECT_TRUE(result.has("/absent/carbon"));
    EXPECT_FALSE(result.has("/carbon_source/intensity"));
    EXPECT_THAT(result.message("carbon_incomplete"), HasSubstr("wattmark carbon fill"));
    EXPECT_THAT(living(), ElementsAre("grid_service"));
    serve();
    const Result filled = json("wattmark carbon fill r");
    EXPECT_GT(filled.value("carbon"), 0);
    EXPECT_EQ(filled.value("energy"), result.value("energy"));
    EXPECT_THAT(show().codes(), Not(Contains("carbon_incomplete")));
  }
}

TEST_F(LiveCarbon, AHungServiceIsNotWaitedOut) {
  serve("hang");
  // Had the start or the end waited for the request's own time limit, the log would tell of it.
  const Result result =
      run("--carbon gb:London -- sh -c 'until [ -s service/requests ]; do sleep 0.05; done'");
  EXPECT_THAT(read("r/wattmark.log"), Not(HasSubstr("no answer")));
  EXPECT_THAT(result.text("/absent/carbon"), HasSubstr("no figure in time"));
}

class CarbonFill : public CarbonSandbox {
 protected:
  void SetUp() override { write_log("2024-06-01 00:00", 3600, 2000); }
};

TEST_F(CarbonFill, CompletesMissingSlotsOnAnotherMachineAndChangesNoFileButTheSummary) {
  serve(strf("hole {}", unix_time_of("2024-06-01 00:30")));
  const Result before = json("wattmark import log.csv --out r --carbon gb:London --pue 2");
  EXPECT_DOUBLE_EQ(before.value("carbon"), 200);
  EXPECT_TRUE(before.is_partial("carbon"));
  EXPECT_THAT(before.message("carbon_incomplete"),
              HasSubstr("1 of the run's 2 slots, the first at 2024-06-01 00:30"));
  EXPECT_TRUE(json("wattmark carbon fill r", 3).is_partial("carbon"));

  serve();
  sh("cp -r r moved");
  write("wattmark.yaml", "carbon: country:FR\npue: 1.1\n");
  const Result after = json("wattmark carbon fill moved");
  EXPECT_DOUBLE_EQ(after.value("carbon"), 410);
  EXPECT_FALSE(after.is_partial("carbon"));
  EXPECT_DOUBLE_EQ(after.number("/earlier_carbon/0/carbon"), 200);
  EXPECT_THAT(sh("wattmark carbon fill moved").errors, HasSubstr("Changed 0 of 1 run"));
  EXPECT_EQ(sh("diff -rq -x summary.json -x brief.json r moved").output,
            "Only in moved: grid-fill-1.jsonl\n");
  EXPECT_EQ(json("wattmark list moved").number("/runs/0/carbon_slots/1/intensity"), 105);
}

TEST_F(CarbonFill, ARunOfUnderAMillisecondCanLackItsSlotToo) {
  write("metrics.yml",
        "total_energy: 0.001\nelapsed_time: 0.0005\nstart_datetime: '2024-06-01 00:10:00'\n");
  serve("status 500");
  EXPECT_THAT(json("wattmark import metrics.yml --out r --carbon gb:London").codes(),
              Contains("carbon_incomplete"));
  serve();
  EXPECT_NEAR(json("wattmark carbon fill r").value("carbon"), 0.1, 1e-4);
}

TEST_F(CarbonFill, ReplacesForecastsWithActualFigures) {
  serve("pending");
  EXPECT_DOUBLE_EQ(json("wattmark import log.csv --out r --carbon gb:national").value("carbon"),
                   205);
  reply_with("");
  serve();
  const Result result = json("wattmark carbon fill r");
  EXPECT_DOUBLE_EQ(result.value("carbon"), 207);
  EXPECT_EQ(result.text("/carbon_source/basis"), "generation only; actual");
  EXPECT_EQ(result.text("/earlier_carbon/0/basis"), "generation only; forecast");
}

TEST_F(CarbonFill, ANewSourceKeepsTheOldFigureAndADeadOneReplacesNothing) {
  sh("wattmark import log.csv --out r --carbon fixed:50");
  serve("status 500");
  EXPECT_DOUBLE_EQ(json("wattmark carbon fill r --carbon gb:London", 3).value("carbon"), 100);
  serve();
  EXPECT_DOUBLE_EQ(json("wattmark carbon fill r --carbon gb:London").value("carbon"), 205);
  const Result result = json("wattmark carbon fill r --carbon fixed:10 --pue 1.5 --price 0.2EUR");
  EXPECT_DOUBLE_EQ(result.value("carbon"), 30);
  EXPECT_DOUBLE_EQ(result.value("energy_cost"), 0.6);
  EXPECT_EQ(result.text("/earlier_carbon/0/source"), "fixed:50");
  EXPECT_DOUBLE_EQ(result.number("/earlier_carbon/0/carbon"), 100);
  EXPECT_DOUBLE_EQ(result.number("/earlier_carbon/1/carbon"), 205);
}

TEST_F(CarbonFill, FillsAWholeSetWithOneRequestAndGoesOnPastADamagedRun) {
  sh("for i in 1 2 3; do wattmark import log.csv --out s/$i --host n$i --carbon gb:London; done");
  EXPECT_FALSE(show("s").has("/metrics/carbon"));
  sh("echo '{' > s/2/run.json");
  serve();
  const Result set = json("wattmark carbon fill s", 2);
  EXPECT_DOUBLE_EQ(set.value("carbon"), 410);
  EXPECT_EQ(requests().size(), 1);
  sh("wattmark carbon fill s/1 --carbon country:FR");
  EXPECT_THAT(show("s").codes(), Contains("carbon_bases_differ"));
}

TEST_F(CarbonFill, ARunOfTheFirstFormatCanBeFilled) {
  serve();
  sh(strf("cp -r '{}/tests/store/format-1' r", source_folder()));
  const double old = show().number("/metrics/carbon/total");
  const Result result = json("wattmark carbon fill r --carbon gb:London");
  EXPECT_GT(result.value("carbon"), 0);
  EXPECT_DOUBLE_EQ(result.number("/earlier_carbon/0/carbon"), old);
}

TEST_F(CarbonFill, AGapInAFileNamesItsLineAndACorrectedFileCloses) {
  write("grid.csv", "time;g\n01.06.2024 00:00;100,5\n01.06.2024 01:00;7\n01.06.2024 01:30;7\n");
  const Result result = json("wattmark import log.csv --out r --carbon file:grid.csv");
  EXPECT_DOUBLE_EQ(result.value("carbon"), 100.5);
  EXPECT_THAT(result.message("carbon_incomplete"), HasSubstr("grid.csv:3: there is a gap"));
  EXPECT_EQ(result.text("/carbon_source/timezone"), "UTC");
  write("grid.csv", read("grid.csv") + "01.06.2024 00:30;20\n");
  EXPECT_DOUBLE_EQ(json("cd r; wattmark carbon fill .").value("carbon"), 120.5);
}

TEST_F(CarbonFill, IrisGpubenchsResultGivesItsPublishedCarbon) {
  write("metrics.yml",
        "total_energy: 0.01593\nelapsed_time: 593.72\nstart_datetime: '2024-06-01 01:00:00'\n");
  EXPECT_NEAR(show("metrics.yml --carbon fixed:108").value("carbon"), 1.72, 0.005);
  write("metrics.yml", read("metrics.yml") + "total_carbon: 1.72\n");
  serve();
  sh("wattmark import metrics.yml --out r --timezone Europe/London");
  const Result result = json("wattmark carbon fill r --carbon gb:London");
  EXPECT_DOUBLE_EQ(result.value("carbon"), 1.593);
  EXPECT_EQ(result.number("/earlier_carbon/0/carbon"), 1.72);
}

using Costs = CarbonFill;

TEST_F(Costs, EmbodiedCarbonIsApartAndFollowsItsAssumptions) {
  const Result result = show("log.csv --carbon fixed:100");
  EXPECT_NEAR(result.value("embodied_carbon"), 4.68, 0.005);
  EXPECT_DOUBLE_EQ(result.value("carbon"), 200);
  EXPECT_EQ(result.text("/metrics/embodied_carbon/covers"),
            "1 GPU at 164 kg, over a life of 4 years");
  EXPECT_DOUBLE_EQ(
      show("log.csv --embodied-gpu 76kg --embodied-host 0.8t --lifetime 5y --share 50%")
          .value("embodied_carbon"),
      10);
  sh("sed -i 's/H100 80GB HBM3/H100 PCIe/' log.csv");
  EXPECT_THAT(show("log.csv").text("/absent/embodied_carbon"), HasSubstr("--embodied-gpu"));
  EXPECT_TRUE(show("log.csv --embodied-host 1t").is_partial("embodied_carbon"));
}

TEST_F(Costs, SciIsBothKindsOfCarbonPerUnitOfWork) {
  const Result result = run("--embodied-host 1t --share 1 --work 4:image -- workload spin 0.05");
  EXPECT_DOUBLE_EQ(result.value("embodied_carbon"),
                   1e6 * result.value("wall_time") / (4 * 365 * 86400));
  EXPECT_DOUBLE_EQ(result.value("sci"),
                   (result.value("carbon") + result.value("embodied_carbon")) / 4);
}

TEST_F(Costs, MoneyIsEnergyTimesPueTimesPrice) {
  for (const auto& [price, unit] :
       {std::pair("0.25", ""), {"'£0.25'", "£"}, {"'250 EUR/MWh'", "EUR"}, {"0,25EUR", "EUR"}}) {
    const Result result = show(strf("log.csv --pue 1.2 --price {}", price));
    EXPECT_DOUBLE_EQ(result.value("energy_cost"), 0.6);
    EXPECT_EQ(result.text("/metrics/energy_cost/unit"), unit);
  }
  expect_refusal("wattmark show log.csv --price cheap", 2, "--price: 'cheap' is not a price");
  expect_refusal("wattmark show log.csv --share 2", 2, "not a share");
}

TEST_F(Costs, AWorkloadKeepsAMetricThatHasOneOfTheNewNames) {
  const Result result = run("--metric 'carbon_intensity::lower:x=(\\d+)' -- echo x=5");
  EXPECT_EQ(result.value("carbon_intensity"), 5);
}

class Planning : public CarbonSandbox {
 protected:
  void SetUp() override {
    write("grid.csv",
          "time,g\n2024-06-01T00:00Z,300\n2024-06-01T01:00Z,10\n2024-06-01T02:00Z,400\n"
          "2024-06-01T03:00Z,100\n2024-06-01T04:00Z,100\n2024-06-01T05:00Z,500\n");
  }
  const std::string plan = "wattmark carbon plan --from 2024-06-01T00:00Z --carbon file:grid.csv ";
};

TEST_F(Planning, GivesNowTheBestStartAndSbatchsValueInLocalTime) {
  environment["TZ"] = "Europe/Paris";
  const Result result = json(plan + "--power 1kW --duration 2h --within 4h");
  EXPECT_EQ(result.text("/now/start"), "2024-06-01T00:00:00Z");
  EXPECT_DOUBLE_EQ(result.number("/now/carbon"), 310);
  EXPECT_EQ(result.text("/best/start"), "2024-06-01T03:00:00Z");
  EXPECT_DOUBLE_EQ(result.number("/saving"), 110);
  EXPECT_EQ(result.text("/sbatch_begin"), "2024-06-01T05:00:00");
  const std::string text = sh(plan + "--power 1kW --duration 2h --within 4h").output;
  EXPECT_THAT(text, HasSubstr("saves 110 g (35%)"));
  EXPECT_THAT(text, HasSubstr("^ best"));
  EXPECT_DOUBLE_EQ(json(plan + "--power 1kW --duration 2h --within 2h").number("/best/carbon"),
                   310);
}

TEST_F(Planning, FollowsAnEarlierRunsPowerRatherThanItsMean) {
  write_log("2023-01-01 00:00", 7200);
  sh("sed -i '62,$s/1000 W/0 W/' log.csv; wattmark import log.csv --out r --pue 2");
  const Result result = json(plan + "r --within 4h");
  EXPECT_EQ(result.text("/best/start"), "2024-06-01T01:00:00Z");
  EXPECT_NEAR(result.number("/best/carbon"), 2 * 10 * 59.5 / 60, 0.01);
}

TEST_F(Planning, RanksRunsAndRegionsAndSaysWhatItCouldNotWeigh) {
  serve();
  write_log("2023-01-01 00:00", 3600);
  sh("cp log.csv small.csv; sed -i 's/1000 W/500 W/' small.csv");
  const Result result = json(plan + "log.csv small.csv --carbon gb:Wales --carbon country:FR");
  ASSERT_EQ(result.size("/ranking"), 6);
  EXPECT_EQ(result.text("/name"), "small");
  EXPECT_NEAR(result.number("/best/carbon"), 5, 1e-9);
  EXPECT_EQ(result.text("/ranking/2/carbon_source/source"), "country:FR");
  EXPECT_NEAR(result.number("/ranking/5/best/carbon"), 102.5, 1e-9);
  EXPECT_THAT(result.codes(), ElementsAre("carbon_incomplete", "carbon_bases_differ"));
  EXPECT_FALSE(json(plan + "--power 1kW --duration 7h", 3).has("/best"));
  expect_refusal(plan + "--power 1kW", 2, "both --power and --duration");
  expect_refusal(plan + "--power lots --duration 1h", 2, "--power: 'lots' is not a power");
}

TEST_F(Planning, AForecastAcrossNewYearIsCompleted) {
  serve();
  const Result result = json(
      "faketime '2023-12-31 20:00:00' wattmark carbon plan --power 2kW --duration 30m --carbon "
      "gb:London");
  EXPECT_EQ(result.text("/best/start"), "2024-01-01T00:00:00Z");
  EXPECT_THAT(result.codes(), IsEmpty());
}

}  // namespace
}  // namespace wattmark::test

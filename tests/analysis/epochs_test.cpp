// Phases that repeat, and forecasts from them. The card draws a steady 345 W, and the CPUs nothing.

#include <gmock/gmock.h>

#include <random>

#include "analysis/forecast.hpp"
#include "diagnose/summarise.hpp"
#include "model/error.hpp"
#include "support/made_up_job.hpp"

namespace wattmark::test {
namespace {

using ::testing::HasSubstr;

constexpr double kSteadyWatts = 345;

/// After 100 s of start-up, each epoch is followed by `between` seconds in no phase.
MadeUpJob job_with_epochs(const std::vector<double>& epochs, double between, double tail) {
  MadeUpJob job{.cpus = 0};
  job.header.plan.carbon = {.source = "fixed:200", .intensity = GramsPerKwh(200)};
  double time = 100;
  for (const double length : epochs) {
    job.events.push_back({Seconds(time), Marked{"epoch"}});
    job.events.push_back({Seconds(time), WorkStated{"epoch", {1000, "image"}}});
    time += length;
    if (between > 0) job.events.push_back({Seconds(time), Marked{}});
    time += between;
  }
  job.seconds = std::ceil(time + tail);
  return job;
}

Forecast forecast_of(const MadeUpJob& job, int count, const std::string& phase = "epoch") {
  const auto recorded = job.recorded();
  return forecast(*recorded, summarise(*recorded, !job.ending), phase, count);
}

TEST(Epochs, HaveACountAMeanWithItsSpreadAndFiguresPerUnitWithoutTheStartUp) {
  const Summary run = job_with_epochs({30, 20, 10}, 5, 0).summary();
  ASSERT_THAT(transformed(run.phases, &PhaseSummary::name),
              ::testing::ElementsAre("(start)", "epoch", "(no phase)"));
  const PhaseSummary& epoch = run.phases[1];
  EXPECT_EQ(epoch.count, 3);
  EXPECT_EQ(epoch.work.value().amount, 3000);
  EXPECT_DOUBLE_EQ(epoch.results.value_or_zero(metric::kTimePerEntry), 20);
  EXPECT_DOUBLE_EQ(epoch.results.value_or_zero(metric::kTimePerEntrySpread), 10);
  EXPECT_NEAR(epoch.results.value_or_zero(metric::kEnergyPerEntry), kSteadyWatts * 20, 0.01);
  EXPECT_NEAR(epoch.results.value_or_zero(metric::kEnergyPerUnit), kSteadyWatts * 60 / 3000, 1e-6);
  EXPECT_EQ(job_with_epochs({30, 20, 10}, 0, 0).summary().phases[1].count, 3);
}

TEST(Epochs, OneThatWasCutShortIsInNoMeanAndGivesNoFigurePerUnit) {
  MadeUpJob job = job_with_epochs({20, 20, 3}, 0, 0);
  job.ending->status = Status::failed;
  const Results results = job.summary().phases[1].results;
  EXPECT_DOUBLE_EQ(results.value_or_zero(metric::kTimePerEntry), 20);
  EXPECT_EQ(results[metric::kEnergyPerUnit], nullptr);
}

TEST(Epochs, FiguresPerUnitArePartialIfAnotherPhaseRanInside) {
  MadeUpJob job = job_with_epochs({60}, 0, 0);
  append(job.events, {Event{Seconds(110), Marked{.name = "eval", .inside = {"epoch"}}},
                      {Seconds(120), Marked{.name = "epoch", .continues = true}}});
  const PhaseSummary epoch = job.summary().phases[1];
  EXPECT_EQ(epoch.count, 1);
  EXPECT_TRUE(epoch.results[metric::kEnergyPerUnit]->partial);
}

TEST(Epochs, APhaseThatOnlyWrapsOthersIsNotWarnedOfAsTooShort) {
  const MadeUpJob job{.events = {{Seconds(1), Marked{"train"}},
                                 {Seconds(1.001), Marked{.name = "epoch", .inside = {"train"}}}}};
  EXPECT_EQ(find(job.summary().warnings, code::kTooShort), nullptr);
}

TEST(Epochs, WorkInTwoUnitsIsNotAddedUp) {
  MadeUpJob job = job_with_epochs({20, 20}, 0, 0);
  std::get<WorkStated>(job.events[1].what).work.unit = "token";
  const Summary run = job.summary();
  EXPECT_EQ(run.phases[1].results[metric::kEnergyPerUnit], nullptr);
  EXPECT_NE(find(run.warnings, code::kWorkUnitsDiffer), nullptr);
}

TEST(Forecast, CountsTheStartUpTheSlowFirstEpochAndTheTailOnce) {
  const Results results = forecast_of(job_with_epochs({50, 20, 20}, 5, 30), 20).results;
  const double seconds = 100 + 55 + 19 * 25 + 30;
  EXPECT_NEAR(results.value_or_zero(metric::kWallTime), seconds, 1e-6);
  EXPECT_NEAR(results.value_or_zero(metric::kEnergy), kSteadyWatts * seconds, 1);
  EXPECT_NEAR(results.value_or_zero(metric::kCarbon), kSteadyWatts * seconds / 3.6e6 * 200, 1e-3);
}

TEST(Forecast, DoesNotMultiplyATailThatNoMarkSetsApart) {
  EXPECT_NEAR(forecast_of(job_with_epochs({50, 20, 20}, 0, 30), 20)
                  .results.value_or_zero(metric::kWallTime),
              100 + 50 + 19 * 20 + 30, 1e-6);
}

TEST(Forecast, LeavesOutTheEpochThatIsStillGoingAndSaysThatTheTailIsUnknown) {
  MadeUpJob job = job_with_epochs({50, 20, 20, 7}, 0, 0);
  job.ending.reset();
  const Forecast whole = forecast_of(job, 20);
  EXPECT_EQ(whole.seen, 3);
  EXPECT_NEAR(whole.results.value_or_zero(metric::kWallTime), 100 + 50 + 19 * 20, 1e-6);
  EXPECT_NE(find(whole.warnings, code::kForecastIncomplete), nullptr);
}

TEST(Forecast, LeavesOutAnEpochThatAnErrorOrTheEndOfAWatchCutShort) {
  MadeUpJob caught = job_with_epochs({50, 20, 20, 7}, 0, 1);
  append(caught.events, {Event{Seconds(197), PhaseCutShort{"epoch"}}, {Seconds(197), Marked{}}});
  MadeUpJob watched = job_with_epochs({50, 20, 20, 7}, 0, 0);
  watched.header.plan.attached_pid = 1;
  for (const MadeUpJob& job : {caught, watched}) {
    EXPECT_NEAR(forecast_of(job, 20).results.value_or_zero(metric::kWallTime), 100 + 50 + 19 * 20,
                1e-6);
    const Results epoch = job.summary().phases[1].results;
    EXPECT_DOUBLE_EQ(epoch.value_or_zero(metric::kTimePerEntry), 30);
    EXPECT_EQ(epoch[metric::kEnergyPerUnit], nullptr);
  }
}

TEST(Forecast, AnEpochIncludesThePhaseInsideItAndIsUnfinishedWhileThatLasts) {
  MadeUpJob job = job_with_epochs({}, 0, 115);
  for (int time = 100; time < 220; time += 30) {
    append(job.events, {Event{Seconds(time), Marked{"epoch"}},
                        {Seconds(time + 20), Marked{.name = "eval", .inside = {"epoch"}}}});
  }
  job.ending.reset();
  const Forecast whole = forecast_of(job, 20);
  EXPECT_EQ(whole.seen, 3);
  EXPECT_NEAR(whole.results.value_or_zero(metric::kWallTime), 100 + 20 * 30, 1e-6);
}

TEST(Forecast, IsRefusedForEntriesThatOverlap) {
  MadeUpJob job = job_with_epochs({1, 20, 20}, 0, 0);
  std::get<Marked>(job.events[2].what).inside = {"epoch"};
  EXPECT_THAT([&] { forecast_of(job, 20); }, ::testing::ThrowsMessage<Error>(HasSubstr("overlap")));
  EXPECT_EQ(job.summary().phases[1].results[metric::kTimePerEntry], nullptr);
}

TEST(Forecast, ItsIntervalHoldsTheWholeJobAsOftenAsItSays) {
  std::mt19937 random(18);
  std::normal_distribution<double> epoch(20, 2);
  int held = 0;
  constexpr int kJobs = 200;
  for (int i = 0; i < kJobs; ++i) {
    std::vector<double> epochs(40);
    for (double& length : epochs) length = epoch(random);
    const double whole = job_with_epochs(epochs, 1, 0).seconds;
    epochs.resize(5);
    MadeUpJob job = job_with_epochs(epochs, 1, 0);
    job.gpus.clear();
    const auto [low, high] = forecast_of(job, 40).results[metric::kWallTime]->interval.value();
    held += low <= whole && whole <= high ? 1 : 0;
  }
  EXPECT_GE(held, kJobs * 0.92);
  EXPECT_LT(held, kJobs);
}

TEST(Forecast, RefusesTooFewEpochsAndNamesThePhasesThatThereAre) {
  using ::testing::ThrowsMessage;
  EXPECT_THAT([] { forecast_of(job_with_epochs({50}, 0, 0), 20); },
              ThrowsMessage<Error>(HasSubstr("two or more")));
  EXPECT_THAT(
      [] {
        forecast_of(job_with_epochs({50, 20}, 0, 0), 20, "step");
      },
      ThrowsMessage<Error>(HasSubstr("It has (start), epoch")));
}

}  // namespace
}  // namespace wattmark::test

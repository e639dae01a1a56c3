// How right GPU energy is on slow and odd drivers, in simulated time.

#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "model/strf.hpp"
#include "support/simulated_run.hpp"

namespace wattmark::test {
namespace {

constexpr fake::Load kSteadyLoad{.idle = 700, .busy = 700};
constexpr fake::Load kTwoPhases{
    .idle = 60, .busy = 400, .on = 0.6, .off = 1.4, .length = 2, .between = 200};
constexpr fake::Load kLoadingThenBusy{
    .idle = 60, .busy = 60, .on = 0.6, .off = 1.4, .length = 2, .between = 400};

constexpr fake::Load busy_for(double seconds) {
  return {.idle = 60, .busy = 400, .length = seconds};
}

/// The worst of many seeds, as shares of the truth.
struct Worst {
  double error = 0;
  double uncertainty = 0;
  double phase_error = 0;
};

Worst worst_of(Simulation simulation) {
  Worst worst;
  for (simulation.seed = 1; simulation.seed <= 20; ++simulation.seed) {
    const Simulated run = simulate(simulation);
    const Metric& energy = *run.summary.results["gpu_energy"];
    EXPECT_FALSE(energy.partial);
    for (const Diagnostic& warning : run.summary.warnings)
      EXPECT_NE(warning.code, "energy_disagrees");
    worst.error = std::max(worst.error, std::abs(energy.value / run.truth - 1));
    worst.uncertainty = std::max(worst.uncertainty, energy.uncertainty.value() / run.truth);
    for (size_t i = 0; i < run.summary.phases.size(); ++i) {
      const double phase = run.summary.phases[i].results["gpu_energy"]->value;
      worst.phase_error = std::max(worst.phase_error, std::abs(phase / run.phase_truths[i] - 1));
    }
  }
  std::puts(strf("error {:.2f}%, uncertainty {:.2f}%, a phase's error {:.2f}%", 100 * worst.error,
                 100 * worst.uncertainty, 100 * worst.phase_error)
                .c_str());
  return worst;
}

TEST(EnergyAccuracy, OfTwoSecondsOnEightSlowGpusIsTwoPercentAndOfTheirPhasesFive) {
  for (const fake::Load& load : {busy_for(2), kTwoPhases, kLoadingThenBusy, kSteadyLoad}) {
    for (const double momentary_lag : {0, 1}) {
      const Worst worst = worst_of({.momentary_lag = momentary_lag, .load = load, .marks = {0.6}});
      EXPECT_LT(worst.error, 0.02);
      EXPECT_LT(worst.phase_error, 0.05);
      EXPECT_LT(worst.uncertainty, 0.08);
    }
  }
}

TEST(EnergyAccuracy, OfTenSecondsOnEightSlowGpusIsHalfAPercent) {
  EXPECT_LT(worst_of({.load = busy_for(10), .length = 10}).error, 0.005);
  EXPECT_LT(worst_of({.load = kSteadyLoad, .length = 10.03}).error, 0.005);
}

// The first load is busy at both ends, where a stale counter costs most. The second is in step with
// the readings, so that one a second would see only its peaks.
TEST(EnergyAccuracy, OfBurstsIsAFifthOfAPercentWithACounterAndFiveWithout) {
  for (const auto& [on, off] : {std::pair(0.37, 0.33), std::pair(0.2, 0.8)}) {
    const fake::Load load{.idle = 60, .busy = 400, .on = on, .off = off, .length = 10};
    EXPECT_LT(worst_of({.gpus = 1, .load = load, .length = 10}).error, 0.002);
    EXPECT_LT(worst_of({.gpus = 1, .has_counter = false, .load = load, .length = 10}).error, 0.05);
  }
}

TEST(EnergyAccuracy, IsThreePercentIfEachReadLosesTenMilliseconds) {
  for (const int gpus : {1, 8}) {
    for (const double interval : {0.1, 1.0}) {
      Simulation lossy{
          .gpus = gpus, .loss = 0.01, .load = kSteadyLoad, .length = 6, .interval = interval};
      EXPECT_LT(worst_of(lossy).error, 0.03);
      lossy.load = {.idle = 60, .busy = 400, .on = 0.37, .off = 0.33, .length = 6};
      EXPECT_LT(worst_of(lossy).error, 0.03);
    }
  }
}

TEST(EnergyAccuracy, KeepsTheLastReadingWhenEveryCallTakesTwentyMilliseconds) {
  const Simulation slow{.call = 0.02, .counter_call = 0.02, .load = busy_for(30), .length = 30};
  EXPECT_LT(worst_of(slow).error, 0.002);
}

TEST(EnergyAccuracy, AllowsForPowerThatIsAMeanOverASecond) {
  for (const double length : {2, 10}) {
    const Simulation lagging{.has_counter = false,
                             .has_momentary_power = false,
                             .load = busy_for(length),
                             .length = length};
    EXPECT_LT(worst_of(lagging).error, 0.01);
  }
}

TEST(EnergyAccuracy, GivesShortPhasesOfASteadyLoadTheSamePower) {
  for (const int gpus : {1, 8}) {
    EXPECT_LT(
        worst_of({.gpus = gpus, .load = kSteadyLoad, .length = 2.5, .marks = {2}}).phase_error,
        0.005);
    EXPECT_LT(
        worst_of({.gpus = gpus, .load = kSteadyLoad, .length = 2.58, .marks = {2.04}}).phase_error,
        0.02);
  }
}

TEST(EnergyAccuracy, OfTrialsThatFollowEachOtherAtOnceIsAsGood) {
  for (const double momentary_lag : {0, 1})
    EXPECT_LT(worst_of({.momentary_lag = momentary_lag, .load = busy_for(2), .trials = 4}).error,
              0.01);
}

TEST(EnergyReader, ReadsTheCounterAboutOnceASecondHoweverOftenTheJobMarks) {
  Simulation simulation{.gpus = 1, .load = kSteadyLoad, .length = 60, .interval = 0.1};
  EXPECT_LT(simulate(simulation).counter_reads, 60 * 1.2 + 12);
  for (int mark = 1; mark < 1200; ++mark) simulation.marks.push_back(mark * 0.05);
  // Phases of 0.2 s have figures, so each may need a read.
  EXPECT_LT(simulate(simulation).counter_reads, 60 * 7);
}

TEST(EnergyReader, HoldsEightSlowGpusUpForAQuarterOfASecondBetweenTrials) {
  for (unsigned seed = 1; seed <= 20; ++seed) {
    const Simulated run = simulate({.seed = seed, .load = busy_for(1), .length = 1, .trials = 2});
    EXPECT_LT(run.before_start + run.after_end, 0.25);
  }
}

Simulation random_case(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](double least, double most) {
    return least + (most - least) * static_cast<double>(random()) / 0x1p32;
  };
  const auto one_of = [&](std::initializer_list<double> choices) {
    return choices.begin()[random() % choices.size()];
  };
  Simulation made{.seed = seed, .gpus = static_cast<int>(one_of({1, 2, 8}))};
  made.call = one_of({1e-5, 5e-4, 0.002, 0.005, 0.02});
  made.counter_call = std::max(made.call, one_of({1e-5, 0.005}));
  made.step = one_of({0.1, 0.1, 0.1, 0.097, 0.103, 0.02});
  made.has_counter = random() % 3 != 0;
  made.lag = one_of({0, 0.1, 1, 1});
  made.declares_lag = random() % 4 != 0;
  made.has_momentary_power = random() % 2 == 0;
  made.momentary_lag = one_of({0, 0, 0.025, made.lag});
  made.length = between(1, 8);
  made.marks = {made.length * between(0.25, 0.75)};
  made.load = {.idle = between(40, 120), .busy = between(150, 700), .length = made.length};
  const double shape = one_of({0, 1, 2, 3});
  if (shape == 1) made.load.idle = made.load.busy;
  if (shape == 2) {
    made.load.on = made.marks[0];
    made.load.off = made.length;
    made.load.between = between(made.load.idle, 700);
  }
  if (shape == 3) {
    made.load.on = between(0.1, 1);
    made.load.off = between(0.1, 1);
  }
  return made;
}

TEST(Uncertainty, HoldsTheTruthInNineteenCasesOfTwenty) {
  struct Tally {
    int cases = 0;
    int held = 0;
  };
  std::map<std::string, Tally> tallies;
  const auto count = [&](const std::string& kind, const Results& results, double truth) {
    const Metric& energy = *results["gpu_energy"];
    ++tallies[kind].cases;
    // Counters are in whole millijoules.
    if (std::abs(energy.value - truth) <= energy.uncertainty.value() + 0.01) ++tallies[kind].held;
  };
  for (unsigned seed = 1; seed <= 600; ++seed) {
    const Simulation simulation = random_case(seed);
    const Simulated run = simulate(simulation);
    const std::string kind = simulation.has_counter ? "with a counter" : "without";
    count("runs " + kind, run.summary.results, run.truth);
    for (size_t i = 0; i < run.summary.phases.size(); ++i)
      count("phases " + kind, run.summary.phases[i].results, run.phase_truths[i]);
  }
  ASSERT_EQ(tallies.size(), 4U);
  for (const auto& [kind, tally] : tallies) {
    std::puts(strf("{}: {} of {}", kind, tally.held, tally.cases).c_str());
    EXPECT_GE(tally.held, 0.95 * tally.cases) << kind;
  }
}

}  // namespace
}  // namespace wattmark::test

// The gate's intervals against SciPy 1.10, and its error rates in seeded simulations.

#include <gtest/gtest.h>

#include <random>

#include "compare/interleave.hpp"
#include "compare/ratio.hpp"
#include "meters/statistics.hpp"
#include "support/made_up.hpp"

namespace wattmark::test {
namespace {

// stats.t.interval at Welch's degrees of freedom. ttest_ind_from_stats(equal_var=False) gives
// exactly 1 - confidence at each bound.
TEST(Intervals, OfARatioOfMeansAgreeWithScipy) {
  const Ratio ratio = ratio_of_means(std::array{61.0, 61.5, 61.1, 62.3, 60.2},
                                     std::array{66.1, 64.0, 67.9, 65.2, 69.5, 63.3, 66.6})
                          .value();
  EXPECT_NEAR(ratio.value(), 1.0794791618051993, 1e-12);
  for (const auto& [confidence, low, high] :
       {std::tuple(0.95, 1.0463174091477463, 1.1136919357203507),
        {0.99, 1.0316920913001018, 1.1294796873970578},
        {0.995, 1.025138463554012, 1.1367003601950603}}) {
    EXPECT_NEAR(ratio.interval(confidence).value()[0], low, 1e-9);
    EXPECT_NEAR(ratio.interval(confidence).value()[1], high, 1e-9);
  }
}

// linalg.lstsq of the logarithms on a constant, the side and the position.
TEST(Intervals, UnderDriftAgreeWithScipy) {
  const Ratio ratio = ratio_under_drift(std::array{10.0, 10.4, 10.3, 10.6, 10.9},
                                        std::array{11.0, 10.9, 11.4, 11.5, 11.9}, "bnnbnbbnbn")
                          .value();
  EXPECT_NEAR(ratio.value(), 1.0839454178045966, 1e-12);
  EXPECT_NEAR(ratio.interval(0.99).value()[0], 1.05572472, 1e-8);
  EXPECT_NEAR(ratio.interval(0.99).value()[1], 1.11292049, 1e-8);
}

TEST(Intervals, FishersTestAgreesWithScipy) {
  EXPECT_NEAR(fisher_test(1, 20, 8, 20), 0.019656019656019652, 1e-12);
  EXPECT_NEAR(fisher_test(0, 10, 2, 10), 0.4736842105263158, 1e-12);
}

struct Machine {
  double noise;
  double slowdown;
  double drift = 0;     ///< From one trial to the next.
  int most_trials = 0;  ///< 0 for stored runs.
  int metrics = 1;
  int runs = 1;          ///< Stored, on each side.
  size_t trials = 10;    ///< In each of those.
  double between = 0;    ///< The noise from one run to the next.
  double odd_share = 0;  ///< Of trials that take three times as long.
};

struct Rates {
  double caught = 0;
  double passed = 0;
};

Rates simulate(const Machine& machine) {
  constexpr int kGates = 2000;
  std::mt19937 random(20261225);
  std::normal_distribution<double> normal(1, machine.noise);
  std::array<int, kVerdictNames.size()> verdicts{};
  double trials = 0;
  for (int i = 0; i < kGates; ++i) {
    int place = 0;
    const auto run = [&](size_t side, size_t count) {
      const double level =
          machine.between > 0 ? std::normal_distribution<double>(1, machine.between)(random) : 1;
      const auto odd_factor = [&] {
        return machine.odd_share > 0 && std::bernoulli_distribution(machine.odd_share)(random) ? 3
                                                                                               : 1;
      };
      std::vector<Figures> metrics;
      for (int metric = 0; metric < machine.metrics; ++metric) {
        std::vector<double>& values =
            metrics.emplace_back(Figures{"time" + std::to_string(metric)}).values;
        while (values.size() < count)
          values.push_back(normal(random) * (side == 1 ? 1 + machine.slowdown : 1) *
                           (1 + machine.drift * place++) * level * odd_factor());
      }
      return made_up(metrics, "simulated");
    };
    const auto stored = [&](size_t side) {
      Side all{side == 0 ? "a" : "b"};
      for (int count = 0; count < machine.runs; ++count)
        all.runs.push_back(run(side, machine.trials));
      return all;
    };
    const GateResult result =
        machine.most_trials == 0 ? gate({stored(0), stored(1)}, {})
                                 : gate_interleaved({}, {machine.most_trials, i,
                                                         [&](size_t side) { return run(side, 1); }})
                                       .value();
    ++verdicts.at(static_cast<size_t>(result.verdict));
    trials += result.checks[0].second.trials[0];
  }
  const Rates rates{100.0 * verdicts[3] / kGates, 100.0 * verdicts[0] / kGates};
  std::printf(
      "%d runs of %zu, between %g, odd %g, noise %g, slowdown %g, drift %g, most %d: failed "
      "%.2f%%, passed %.2f%%, %.1f trials\n",
      machine.runs, machine.trials, machine.between, machine.odd_share, machine.noise,
      machine.slowdown, machine.drift, machine.most_trials, rates.caught, rates.passed,
      trials / kGates);
  return rates;
}

void expect_the_promised_rates(int most_trials, double drift) {
  EXPECT_GE(simulate({0.02, 0.08, drift, most_trials}).caught, 98);
  EXPECT_GE(simulate({0.02, 0, drift, most_trials}).passed, 97);
  EXPECT_LE(simulate({0.10, 0, drift, most_trials}).caught, 1.5);
  EXPECT_LE(simulate({0.10, 0.08, drift, most_trials}).passed, 2);
}

TEST(ErrorRates, HoldForTenStoredTrialsASide) {
  expect_the_promised_rates(0, 0);
}

TEST(ErrorRates, HoldInterleavedUpToTen) {
  expect_the_promised_rates(10, 0);
}

TEST(ErrorRates, HoldInterleavedUpToTenUnderDrift) {
  expect_the_promised_rates(10, 0.01);
}

TEST(SlowErrorRates, HoldInterleavedUpToThirtyWithAndWithoutDrift) {
  for (const double drift : {0.0, 0.01, -0.005}) expect_the_promised_rates(30, drift);
}

TEST(ErrorRates, FalseAlarmsDoNotGrowWithTheNumberOfMetrics) {
  EXPECT_LE(simulate({.noise = 0.10, .metrics = 8}).caught, 1.5);
}

TEST(ErrorRates, HoldWhenRunsDiffer) {
  for (const size_t trials : {3, 5, 10})
    EXPECT_LE(simulate({.noise = 0.01, .runs = 3, .trials = trials, .between = 0.05}).caught, 1.5);
  EXPECT_LE(simulate({.noise = 0.01, .runs = 2, .trials = 5, .between = 0.05}).caught, 1.5);
  EXPECT_LE(simulate({.noise = 0.01, .runs = 5, .trials = 5, .between = 0.10}).caught, 1.5);
  EXPECT_GE(
      simulate({.noise = 0.01, .slowdown = 0.2, .runs = 5, .trials = 5, .between = 0.02}).caught,
      99);
  EXPECT_LE(
      simulate({.noise = 0.01, .slowdown = 0.08, .runs = 3, .trials = 5, .between = 0.05}).passed,
      2);
}

// The hardest case: runs differ, but their trials are noisy enough to hide it now and then.
TEST(ErrorRates, AreAsDocumentedWhenTrialsAreAsNoisyAsRuns) {
  EXPECT_LE(simulate({.noise = 0.05, .runs = 2, .trials = 5, .between = 0.05}).caught, 4.5);
  EXPECT_LE(simulate({.noise = 0.05, .runs = 3, .trials = 5, .between = 0.05}).caught, 2.5);
}

TEST(ErrorRates, StayGoodForSeveralRunsThatDoNotDiffer) {
  EXPECT_GE(simulate({.noise = 0.02, .slowdown = 0.08, .runs = 3, .trials = 5}).caught, 98);
  EXPECT_GE(simulate({.noise = 0.02, .runs = 3, .trials = 5}).passed, 97);
  EXPECT_LE(simulate({.noise = 0.10, .runs = 3, .trials = 5}).caught, 1.5);
  EXPECT_LE(simulate({.noise = 0.10, .slowdown = 0.08, .runs = 3, .trials = 5}).passed, 2);
  EXPECT_GE(simulate({.noise = 0.02, .slowdown = 0.08, .runs = 2, .trials = 5}).caught, 96);
}

TEST(ErrorRates, HoldWhenOneTrialInTenIsWild) {
  for (const int most_trials : {0, 30}) {
    EXPECT_GE(
        simulate({.noise = 0.02, .slowdown = 0.2, .most_trials = most_trials, .odd_share = 0.1})
            .caught,
        98);
    EXPECT_LE(simulate({.noise = 0.02, .most_trials = most_trials, .odd_share = 0.1}).caught, 1.5);
  }
}

}  // namespace
}  // namespace wattmark::test

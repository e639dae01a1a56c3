// docs/history.md quotes the rates that these print.

#include "sets/change_points.hpp"

#include <random>

#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

constexpr size_t kRuns = 30;

/// The true level of a run, given a run that was picked at random from the 4th to the 28th, and
/// another from them all.
using Shape = std::function<double(size_t run, size_t inner, size_t any)>;

struct Rates {
  double steps = 0;
  double drifts = 0;
  double alarms = 0;
  double odd = 0;
  double right_place = 0;
  double place_in_range = 0;
  double size_in_interval = 0;  ///< Of a step of 10%.
};

Rates rates_of(const char* name, const Shape& level) {
  constexpr int kHistories = 2000;
  std::mt19937 random(20261225);
  std::normal_distribution<double> noise(1, 0.015);
  Rates rates;
  const auto count = [](double& rate, bool happened) { rate += happened ? 1.0 / kHistories : 0; };
  for (int i = 0; i < kHistories; ++i) {
    const size_t inner = 3 + random() % (kRuns - 5);
    const size_t any = random() % kRuns;
    std::vector<double> values;
    for (size_t run = 0; run < kRuns; ++run)
      values.push_back(60 * level(run, inner, any) * noise(random));
    const Trend trend = find_changes(values, 0.02, 0.02);
    count(rates.steps, !trend.steps.empty());
    count(rates.drifts, !trend.drifts.empty());
    count(rates.alarms, !trend.steps.empty() || !trend.drifts.empty());
    count(rates.odd, !trend.odd.empty());
    if (trend.steps.size() != 1) continue;
    const HistoryStep& step = trend.steps[0];
    count(rates.right_place, step.at == inner);
    count(rates.place_in_range, step.earliest <= inner && inner <= step.latest);
    count(rates.size_in_interval, step.interval[0] < 1.1 && 1.1 < step.interval[1]);
  }
  std::printf("%s: step %.1f%% (at the right run %.1f%%), drift %.1f%%, odd run %.1f%%\n", name,
              100 * rates.steps, 100 * rates.right_place, 100 * rates.drifts, 100 * rates.odd);
  return rates;
}

Shape step_of(double size) {
  return [size](size_t run, size_t inner, size_t) { return run >= inner ? size : 1; };
}

TEST(ChangePoints, AStepOfTenPercentIsPutAtTheRightRun) {
  const Rates rates = rates_of("step of 10%", step_of(1.1));
  EXPECT_GE(rates.right_place, 0.95);
  EXPECT_GE(rates.place_in_range, 0.98);
  EXPECT_NEAR(rates.size_in_interval, 0.95, 0.025);
  EXPECT_LE(rates.drifts, 0.02);
  EXPECT_GE(rates_of("step of -10%", step_of(0.9)).right_place, 0.95);
  EXPECT_GE(rates_of("step of 5%", step_of(1.05)).steps, 0.8);
}

TEST(ChangePoints, AFlatHistoryRaisesNoAlarmEvenWithOneOddRun) {
  const Rates flat = rates_of("flat", [](size_t, size_t, size_t) { return 1; });
  EXPECT_LE(flat.alarms + flat.odd, 0.02);
  for (const double size : {0.8, 1.05, 1.07, 1.1, 1.3, 3.0}) {
    const Rates rates =
        rates_of(strf("one run at {}x", size).c_str(),
                 [size](size_t run, size_t, size_t any) { return run == any ? size : 1; });
    EXPECT_LE(rates.alarms, 0.02) << size;
    EXPECT_GE(rates.odd, std::abs(size - 1) > 0.15 ? 0.99 : 0.1) << size;
  }
}

TEST(ChangePoints, ASlowDriftIsNoStep) {
  for (const auto& [name, level] : Named<Shape>{
           {"drift of 10%",
            [](size_t run, size_t, size_t) { return 1 + 0.1 * static_cast<double>(run) / 29; }},
           {"drift of 14% in the second half", [](size_t run, size_t, size_t) {
              return 0.85 + 0.01 * static_cast<double>(std::max<size_t>(run, 15));
            }}}) {
    const Rates rates = rates_of(name.c_str(), level);
    EXPECT_GE(rates.drifts, 0.97) << name;
    EXPECT_LE(rates.steps, 0.04) << name;
  }
}

TEST(ChangePoints, TheLeastChangeThatItClaimsToSeeIsSeen) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.015);
  int seen = 0;
  for (int i = 0; i < 500; ++i) {
    std::vector<double> values(kRuns);
    for (double& value : values) value = noise(random);
    const double least = find_changes(values, 0.02, 0.02).least_change;
    for (size_t run = 0; run < kRuns; ++run)
      values[run] = noise(random) * (run >= kRuns / 2 ? 1 + least : 1);
    const Trend trend = find_changes(values, 0.02, 0.02);
    seen += trend.steps.empty() && trend.drifts.empty() ? 0 : 1;
  }
  EXPECT_GE(seen, 450);
}

TEST(ChangePoints, ValuesWithoutNoiseGiveExactlyTheirSteps) {
  const auto places = [](const std::vector<double>& values) {
    return transformed(find_changes(values, 0.02, 0.02).steps, &HistoryStep::at);
  };
  EXPECT_THAT(places({5, 5, 5, 5, 5, 5}), IsEmpty());
  EXPECT_THAT(places({5, 5, 5, 6, 6, 6, 6, 5, 5, 5}), ElementsAre(3, 7));
  EXPECT_THAT(places({5, 5, 5, 5, 5.05, 5.05, 5.05, 5.05}), IsEmpty())
      << "it is under the threshold";
  EXPECT_THAT(places({5, 9, 5, 9, 5, 9, 5, 9, 5, 9}), IsEmpty());
  EXPECT_THAT(places({5, 5, 5, 5, 5, 5, 5, 9}), IsEmpty());
  EXPECT_THAT(places({5, 5, 5, 5, 5, 5, 9, 9}), ElementsAre(6));
}

TEST(ChangePoints, TwoSlowRunsAtTheEndAreAStepEvenIfTheyDifferFromEachOther) {
  for (const auto& [one, other] : {std::pair(19.9, 16.9), {20.1, 22.6}, {13.0, 14.0}}) {
    std::vector<double> values(20);
    for (int run = 0; run < 20; ++run) values[run] = 10 + 0.05 * (run * 7 % 5);
    append(values, {one, other});
    EXPECT_THAT(transformed(find_changes(values, 0.02, 0.02).steps, &HistoryStep::at),
                ElementsAre(20))
        << one;
  }
}

TEST(ChangePoints, ALongHistoryHasEachOfItsStepsFound) {
  std::mt19937 random(2);
  std::normal_distribution<double> noise(1, 0.01);
  std::vector<double> values;
  values.reserve(10000);
  for (int run = 0; run < 10000; ++run)
    values.push_back(noise(random) * (run / 2500 % 2 == 1 ? 1.1 : 1));
  EXPECT_THAT(transformed(find_changes(values, 0.02, 0.02).steps, &HistoryStep::at),
              ElementsAre(2500, 5000, 7500));
}

TEST(ChangePoints, AnySeriesGivesFiniteFindingsInOrder) {
  std::mt19937 random(3);
  for (int i = 0; i < 20000; ++i) {
    std::vector<double> values(kFewestPoints + random() % 20);
    const size_t levels = 1 + random() % 4;
    const double scale = std::pow(10, static_cast<double>(random() % 5));
    for (double& value : values)
      value = std::pow(1 + scale / 100, static_cast<double>(random() % levels));
    const Trend trend = find_changes(values, 0.02, 0.02);
    ASSERT_TRUE(std::isfinite(trend.noise));
    for (const HistoryStep& step : trend.steps) {
      ASSERT_TRUE(0 < step.earliest && step.earliest <= step.at && step.at <= step.latest &&
                  step.latest < values.size());
      ASSERT_TRUE(step.interval[0] <= step.after / step.before &&
                  step.after / step.before <= step.interval[1]);
    }
  }
}

}  // namespace
}  // namespace wattmark::test

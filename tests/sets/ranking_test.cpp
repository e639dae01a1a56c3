#include "sets/ranking.hpp"

#include <deque>
#include <random>

#include "support/made_up.hpp"
#include "support/sandbox.hpp"

namespace wattmark::test {
namespace {

/// Each trial is a run, as in a sweep.
class MadeUpSweep {
 public:
  Summary& add(const std::string& label, const std::vector<double>& seconds,
               const std::vector<double>& joules) {
    Candidate& candidate = candidates_.emplace_back(Candidate{{label}});
    for (size_t i = 0; i < seconds.size(); ++i) {
      candidate.runs.push_back(
          &runs.emplace_back(made_up({{"wall_time", {seconds[i]}}, {"energy", {joules[i]}, "J"}})));
    }
    return runs.back();
  }
  /// With trials 0.1% apart.
  Summary& add_steady(const std::string& label, double seconds, double joules) {
    return add(label, {seconds * 0.999, seconds, seconds * 1.001},
               {joules * 1.001, joules, joules * 0.999});
  }
  SettingRanking ranked(double within = 0.05, const std::string& on = "") const {
    return rank(candidates_, within, on);
  }

  std::deque<Summary> runs;

 private:
  std::vector<Candidate> candidates_;
};

std::vector<std::string> front_of(const SettingRanking& ranking) {
  std::vector<std::string> labels;
  for (const RankedSetting& each : ranking.settings) {
    if (each.is_on_front) labels.push_back(each.label);
  }
  return labels;
}

TEST(SettingRanking, RecommendsTheLeastEnergyWithinTheMarginAndMarksTheFront) {
  MadeUpSweep settings;
  settings.add_steady("slow", 150, 500);
  settings.add_steady("good", 102, 690);
  settings.add_steady("beaten", 104, 800);
  settings.add_steady("fast", 100, 1000);
  EXPECT_THAT(front_of(settings.ranked()), ElementsAre("fast", "good", "slow"));
  EXPECT_EQ(settings.ranked().conclusion,
            "good uses the least energy within 5% of the fastest: 31% less, for 2.0% more time. If "
            "time matters "
            "less, slow uses 28% less energy than that, for 47% more time.");
  EXPECT_THAT(settings.ranked(0.01).conclusion,
              ::testing::StartsWith("fast is the fastest, and uses the least energy within 1%"));
  EXPECT_THAT(settings.ranked(0.5).conclusion,
              ::testing::StartsWith("slow uses the least energy within 50%"));
}

TEST(SettingRanking, SaysWhichSettingsCannotBeToldApart) {
  MadeUpSweep settings;
  settings.add("a", {98, 100, 102}, {1010, 1000, 990});
  settings.add("b", {99, 101, 103}, {1005, 995, 985});
  EXPECT_THAT(settings.ranked().conclusion,
              ::testing::StartsWith("The 2 settings cannot be told apart"));
  settings.add("c", {198, 200, 202}, {2010, 2000, 1990});
  EXPECT_EQ(settings.ranked().conclusion,
            "b uses the least energy within 5% of the fastest, but not clearly less than the "
            "fastest, a.");
}

TEST(SettingRanking, TheFastestIsNotCalledThatUnlessItClearlyIs) {
  MadeUpSweep settings;
  settings.add("a", {98, 100, 102}, {1010, 1000, 990});
  settings.add("b", {99, 101, 103}, {1015, 1005, 995});
  settings.add("c", {198, 200, 202}, {2010, 2000, 1990});
  EXPECT_EQ(
      settings.ranked().conclusion,
      "a is among the fastest, and no other uses less energy. It cannot be told apart from b.");
}

TEST(SettingRanking, OneColdTrialHidesNoDifferenceBetweenTheOtherSettings) {
  MadeUpSweep settings;
  settings.add_steady("a", 100, 1000);
  settings.add("cold", {1200, 200, 200}, {9000, 2000, 2000});
  settings.add_steady("c", 110, 1100);
  const SettingRanking ranking = settings.ranked();
  EXPECT_TRUE(ranking.has_clear_difference);
  EXPECT_FALSE(ranking.settings[1].is_tied);
  EXPECT_THAT(ranking.warnings.at(0).message(),
              AllOf(HasSubstr("in doubt: cold"), HasSubstr("--warmup")));
}

TEST(SettingRanking, WarnsIfOneSettingMeasuredNoGpu) {
  MadeUpSweep settings;
  settings.add("with", {100}, {1000})
      .results.add("gpu_energy", {990, "J", Better::lower, Source::counter, {990}, {}, 990});
  settings.add("without", {100}, {10})
      .results.add("cpu_energy", {10, "J", Better::lower, Source::estimated, {10}, {}, 10});
  EXPECT_TRUE(settings.ranked().warnings.at(0).is(code::kUnlikeEnergy));
}

TEST(SettingRanking, OneTrialEachIsCalledThat) {
  MadeUpSweep settings;
  settings.add("a", {100}, {1000});
  settings.add("b", {101}, {1001});
  EXPECT_EQ(settings.ranked().conclusion,
            "a is the fastest, and uses the least energy, going by one trial each.");
  EXPECT_FALSE(settings.ranked().has_clear_difference);
}

TEST(SettingRanking, ASettingThatFailedOnceOrHasPartOfItsEnergyIsNotRecommended) {
  MadeUpSweep settings;
  settings.add_steady("flaky", 10, 10).status = Status::failed;
  settings.add_steady("lost a GPU", 101, 100).results.metrics[1].second.partial = true;
  settings.add_steady("sound", 100, 1000);
  const SettingRanking ranking = settings.ranked();
  EXPECT_THAT(front_of(ranking), ElementsAre("sound"));
  EXPECT_EQ(ranking.settings.back().label, "flaky");
  EXPECT_THAT(ranking.warnings.at(0).fact, HasSubstr("ranked by time alone: lost a GPU"));
}

TEST(SettingRanking, AJobThatRunsForAFixedTimeIsRankedByItsRateAndItsEnergyForTheSameWork) {
  MadeUpSweep settings;
  for (const auto& [label, rate, joules] :
       {std::tuple("one", 100.0, 1000.0), {"two", 200.0, 1500.0}}) {
    Results& results = settings.add(label, {10}, {joules}).results;
    results.add("speed", {rate, "1/s", Better::higher, Source::reported, {rate}});
    results.add("power_mean", {joules / 10, "W", Better::lower, Source::counter, {joules / 10}});
  }
  const SettingRanking ranking = settings.ranked(0.05, "speed");
  EXPECT_THAT(front_of(ranking), ElementsAre("two"));
  EXPECT_DOUBLE_EQ(ranking.settings[0].energy.value_or(Metric()).value, 0.75);
  EXPECT_DOUBLE_EQ(ranking.settings[1].slowness, 2);
  EXPECT_THAT(settings.ranked(0.05, "sped").warnings.at(0).fact,
              HasSubstr("so the ranking is by wall_time"));
}

TEST(SettingRanking, WarnsIfASweepWasResumedOnAnotherMachine) {
  MadeUpSweep settings;
  settings.add_steady("a", 100, 1000);
  settings.add_steady("b", 200, 1000).host.name = "other";
  EXPECT_THAT(settings.ranked().warnings.at(0).fact, HasSubstr("(host)"));
}

/// The share of sweeps with 2% noise that claim a difference. The first setting is slower by `gap`.
double share_of_claims(int count, int repeat, double gap, double deviation = 0.02) {
  constexpr int kSweeps = 1000;
  std::mt19937 random(count * 10 + repeat);
  std::normal_distribution<double> noise(1, deviation);
  int claims = 0;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    MadeUpSweep settings;
    for (int i = 0; i < count; ++i) {
      std::array<std::vector<double>, 2> figures;
      for (int trial = 0; trial < repeat; ++trial) {
        for (std::vector<double>& values : figures)
          values.push_back(noise(random) * (i == 0 ? 1 + gap : 1));
      }
      settings.add(std::to_string(i), figures[0], figures[1]);
    }
    const SettingRanking ranking = settings.ranked();
    EXPECT_EQ(ranking.conclusion.find("settings cannot be told apart") == std::string::npos,
              ranking.has_clear_difference);
    claims += ranking.has_clear_difference ? 1 : 0;
  }
  std::printf("%d settings, %d trials, gap %g: %.1f%%\n", count, repeat, gap,
              100.0 * claims / kSweeps);
  return 1.0 * claims / kSweeps;
}

TEST(SettingRanking, ClaimsADifferenceAmongEqualSettingsAtMostOneTimeInTwenty) {
  for (const auto& [count, repeat] : {std::pair(2, 3), {4, 3}, {4, 2}, {12, 3}, {6, 5}})
    EXPECT_LE(share_of_claims(count, repeat, 0), 0.05) << count << " settings";
  for (const auto& [count, repeat] : {std::pair(3, 2), {12, 2}, {12, 3}})
    EXPECT_LE(share_of_claims(count, repeat, 0, 0.08), 0.05) << count << " noisier settings";
}

TEST(SettingRanking, FindsADifferenceOfTenPercent) {
  EXPECT_GE(share_of_claims(12, 3, 0.1), 0.95);
}

}  // namespace
}  // namespace wattmark::test

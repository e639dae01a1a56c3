// Two monitors of one machine, with journals made by hand.

#include "analysis/set_totals.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "diagnose/summarise.hpp"

namespace wattmark {
namespace {

/// It reads once a second a card of 200 W, whose counter steps every 100 ms, and a package of 50 W.
struct Watcher {
  double begin = 0;  ///< On the machine's clock.
  double end = 0;
  double held_up = 0;  ///< Between the time stamp of its second reading and the read itself.

  GpuFacts gpu{.uuid = "GPU-a"};
  std::string boot = "one";

  static double counter_at(double time) { return 20 * std::floor(time * 10); }

  void replay(JournalSink& sink) const {
    sink.add_event({Seconds(0), GpusFound{.gpus = {gpu}}});
    sink.add_event({Seconds(0), DevicesFound{{{.id = "package-0"}}}});
    sink.add_event({Seconds(0), TrialStarted{}});
    sink.add_event({Seconds(end - begin), TrialEnded{}});
    sink.add_event({Seconds(end - begin), RunEnded{}});
    for (const double edge : {begin, end}) {
      sink.add_event({Seconds(edge - begin),
                      CounterStepped{.at_start = edge == begin,
                                     .before = Joules(counter_at(edge)),
                                     .after = Joules(counter_at(edge) + 20),
                                     .stepped_at = Seconds(std::ceil(edge * 10) / 10 - begin),
                                     .period = Seconds(0.1),
                                     .outside = Watts(200)}});
    }
    for (int i = 0; i < end - begin + 1; ++i) {
      const double stamped = std::min(begin + i, end);
      const double read = stamped + (i == 1 ? held_up : 0);
      Reading card(Seconds(stamped - begin), 0);
      Reading package = card;
      card.set(Channel::power, 200.0);
      card.set(Channel::energy, counter_at(read));
      package.set(Channel::energy, 50 * read);
      sink.add_reading(kGpuSampler, card);
      sink.add_reading(kCpuSampler, package);
    }
  }
};

Results totals_of(const std::vector<Watcher>& watchers) {
  std::vector<Summary> runs;
  for (const Watcher& watcher : watchers) {
    RunAccumulator recorded(
        {.plan = {.carbon = {.source = "fixed", .intensity = GramsPerKwh(360)}}});
    watcher.replay(recorded);
    Summary& run = runs.emplace_back(summarise(recorded, false));
    run.path = std::to_string(runs.size() - 1);
    run.host.boot_id = watcher.boot;
    run.boot_start = Seconds(watcher.begin);
  }
  const Replay replay = [&](const Summary& run, JournalSink& sink) {
    watchers.at(std::stoul(run.path)).replay(sink);
    return Seconds(1);
  };
  return summarise_set(std::move(runs), replay).totals;
}

TEST(SetTotals, ASharedCounterIsCorrectedForItsAgeAtBothEnds) {
  // Its first value is 90 ms old and its last 10 ms, so the plain difference is 16 J too much.
  const Results totals = totals_of({{100.09, 102.55}, {100.45, 102.71}});
  EXPECT_NEAR(totals["gpu_energy"]->value, 200 * 2.62, 1e-6);
  EXPECT_NEAR(totals["cpu_energy"]->value, 50 * 2.62, 1e-6);
}

TEST(SetTotals, AReadThatWasOvertakenCountsNothingTwice) {
  const Results totals = totals_of({{100.05, 102.55, 0.2}, {100.08, 102.75}});
  EXPECT_NEAR(totals["gpu_energy"]->value, 200 * 2.7, 1e-6);
  EXPECT_NEAR(totals["cpu_energy"]->value, 50 * 2.7, 1e-6);
}

TEST(SetTotals, RunsThatDoNotOverlapOrAreOnOtherMachinesAddUp) {
  EXPECT_NEAR(totals_of({{100.05, 102.05}, {103.05, 106.05}})["energy"]->value, 250 * 5, 1e-6);
  EXPECT_NEAR(
      totals_of({{100.05, 102.05}, {.begin = 100.05, .end = 103.05, .boot = "two"}})["energy"]
          ->value,
      250 * 5, 1e-6);
}

TEST(SetTotals, RunsOnTheirOwnGpusShareOnlyTheCpuAndCarbonFollows) {
  const Results totals = totals_of({{100.05, 104.05}, {102.05, 106.05, 0, {.uuid = "GPU-b"}}});
  EXPECT_NEAR(totals["gpu_energy"]->value, 200 * 8, 1e-6);
  EXPECT_NEAR(totals["cpu_energy"]->value, 50 * 6, 1e-6);
  EXPECT_NEAR(totals["energy"]->value, 1900, 1e-6);
  EXPECT_NEAR(totals["carbon"]->value, 0.19, 1e-9);
  EXPECT_THAT(*totals.why_absent(metric::kEmbodiedCarbon), ::testing::HasSubstr("overlap"));
}

TEST(SetTotals, AChainOfOverlapsIsOneStretch) {
  const Results totals = totals_of({{100.05, 103.05}, {104.05, 107.05}, {102.05, 105.05}});
  EXPECT_NEAR(totals["energy"]->value, 250 * 7, 1e-6);
}

TEST(SetTotals, CountOnlyTheOuterOfTwoSensors) {
  const auto energy_with = [](PowerScope scope) {
    return totals_of({{100.05, 104.05, 0, {.uuid = "GPU-a", .power_scope = scope}},
                      {100.05, 104.05, 0, {.uuid = "GPU-b", .power_scope = scope}}})["energy"]
        ->value;
  };
  EXPECT_NEAR(energy_with(PowerScope::apu), 50 * 4, 1e-6);
  EXPECT_NEAR(energy_with(PowerScope::module), 2 * 200 * 4, 1e-6);
}

Summary priced(double cost, const std::string& currency,
               Emissions emissions = Emissions::unstated) {
  Summary run{.carbon = {.emissions = emissions}, .costing = {.price = Price{1, currency}}};
  for (const MetricKind& kind : {metric::kEnergy, metric::kCarbon, metric::kEnergyCost})
    run.results.add(kind.name, {.value = cost, .total = cost});
  return run;
}

TEST(SetTotals, ARunWithNoFigureMakesThemPartialUnlessItWasSkipped) {
  const auto energy_beside = [](Status status) {
    return *summarise_set({priced(2, "EUR"), {.status = status}}, {}).totals["energy"];
  };
  EXPECT_TRUE(energy_beside(Status::failed).partial);
  EXPECT_FALSE(energy_beside(Status::skipped).partial);
  EXPECT_EQ(energy_beside(Status::skipped).value, 2);
}

TEST(SetTotals, AddNoUnlikeCurrenciesAndWarnOfUnlikeCarbon) {
  const SetSummary alike = summarise_set({priced(2, "EUR"), priced(3, "EUR")}, {});
  EXPECT_EQ(alike.totals["energy_cost"]->value, 5);
  EXPECT_TRUE(alike.warnings.empty());
  const SetSummary unlike = summarise_set(
      {priced(2, "EUR", Emissions::generation), priced(3, "GBP", Emissions::lifecycle)}, {});
  EXPECT_EQ(unlike.totals["energy_cost"], nullptr);
  EXPECT_NE(find(unlike.warnings, code::kCarbonBasesDiffer), nullptr);
}

}  // namespace
}  // namespace wattmark

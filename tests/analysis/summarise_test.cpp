// Journals made by hand, with answers worked out by hand.

#include "diagnose/summarise.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>

#include "analysis/peak_rates.hpp"
#include "meters/statistics.hpp"

namespace wattmark {
namespace {

class Journal {
 public:
  explicit Journal(Plan plan = {}, int gpus = 1, std::vector<Device> zones = {})
      : recorded_({.plan = std::move(plan)}) {
    GpusFound found;
    for (int i = 0; i < gpus; ++i) found.gpus.push_back({.index = i, .power_limit = Watts(400)});
    at(0, found);
    at(0, DevicesFound{std::move(zones)});
  }

  void at(double time, decltype(Event::what) what) {
    recorded_.add_event({Seconds(time), std::move(what)});
  }
  void trial(double begin, double end, Status status = Status::ok, bool warmup = false) {
    at(begin, TrialStarted{warmup});
    at(end, TrialEnded{.status = status, .cpu_time = Seconds(0)});
    at(end, RunEnded{});
  }
  void gpu(double time, std::initializer_list<std::pair<Channel, double>> values, int index = 0) {
    Reading reading(Seconds(time), index);
    for (const auto& [channel, value] : values) reading.set(channel, value);
    recorded_.add_reading(kGpuSampler, reading);
  }
  void zone(double time, double microjoules, int index = 0) {
    Reading reading(Seconds(time), index);
    reading.set(Channel::energy, microjoules / 1e6);
    recorded_.add_reading(kCpuSampler, reading);
  }

  void node(double time, double joules, double watts) {
    Reading reading(Seconds(time), 0);
    reading.set(Channel::energy, joules);
    reading.set(Channel::power, watts);
    recorded_.add_reading("node", reading);
  }

  Summary summary() const { return summarise(recorded_, false); }
  Metric operator[](std::string_view name) const {
    const Summary all = summary();
    if (all.results[name] == nullptr) throw std::runtime_error("no " + std::string(name));
    return *all.results[name];
  }
  bool warns(std::string_view code) const {
    const Summary all = summary();
    return std::any_of(all.warnings.begin(), all.warnings.end(),
                       [&](const Diagnostic& each) { return each.code == code; });
  }

 private:
  RunAccumulator recorded_;
};

constexpr Joules kUsualRange{262143.328850};

TEST(Warnings, OneThatEachTrialRepeatsIsGivenOnceAndEachOfAToolsOwnIsKept) {
  Journal journal;
  journal.at(0, Described{});
  for (const char* said : {"the engine is slow", "the engine is slow", "the file is short"}) {
    journal.trial(0, 0);
    journal.at(0, Diagnostic{code::kQueueDepth, std::string("a depth, while ") + said});
    journal.at(0, Diagnostic{code::kToolWarning, said});
  }
  const Diagnostics warnings = journal.summary().warnings;
  EXPECT_EQ(std::ranges::count(warnings, code::kQueueDepth.code, &Diagnostic::code), 1);
  EXPECT_EQ(std::ranges::count(warnings, code::kToolWarning.code, &Diagnostic::code), 2);
}

TEST(NodeEnergy, IsReadFromItsCounterAndNeverAddedToEnergy) {
  Journal journal({}, 0, {{.id = "package-0"}});
  journal.at(0,
             DevicesFound{
                 .devices = {{.kind = DeviceKind::node, .id = "node", .stepped_up_to = Watts(2e4)}},
                 .sampler = "node"});
  journal.trial(0, 10);
  for (int time = 0; time <= 10; ++time) {
    journal.zone(time, 50e6 * time);
    journal.node(time, 27725 + 2400 * time, 2300);
  }
  EXPECT_DOUBLE_EQ(journal["node_energy"].value, 24000);
  EXPECT_EQ(journal["node_energy"].source, Source::counter);
  EXPECT_DOUBLE_EQ(journal["node_power_mean"].value, 2400);
  EXPECT_DOUBLE_EQ(journal["energy"].value, 500);
}

TEST(GpuGauges, APeakAfterTheLastRowOfGaugesIsInTheMaximum) {
  Journal journal;
  journal.trial(0, 1.7);
  journal.gpu(0, {{Channel::power, 50}});
  journal.gpu(1, {{Channel::power, 50}, {Channel::power_peak, 50}});
  journal.gpu(1.7, {{Channel::power, 50}, {Channel::power_peak, 300}, {Channel::read_time, 0}});
  EXPECT_EQ(journal["gpu_power_max"].value, 300);
}

TEST(RaplCounter, WrapsAtItsRange) {
  const auto energy =
      energy_between({Seconds(0), Joules(262100)}, {Seconds(1), Joules(56.671150)}, kUsualRange);
  EXPECT_NEAR(energy.value().value, 100, 1e-6);
}

TEST(RaplCounter, WrapsMoreThanOnceInARun) {
  Journal journal({.interval = Seconds(2)}, 0, {{.id = "package-0", .range = Joules(1000)}});
  journal.trial(0, 6);
  for (const auto& [time, value] : {std::pair(0, 900e6), {2, 300e6}, {4, 700e6}, {6, 100e6}})
    journal.zone(time, value);
  EXPECT_DOUBLE_EQ(journal["cpu_energy"].value, 1200);
}

TEST(RaplCounter, LeavesAGapAtAResetOrAFallWithNoRange) {
  for (const std::optional<Joules> range : {std::optional(kUsualRange), std::optional<Joules>()}) {
    Journal journal({}, 0, {{.id = "package-0", .range = range}});
    journal.trial(0, 3);
    for (const auto& [time, value] : {std::pair(0, 49950e6), {1, 50000e6}, {2, 1e6}, {3, 41e6}})
      journal.zone(time, value);
    EXPECT_DOUBLE_EQ(journal["cpu_energy"].value, 90);
    EXPECT_TRUE(journal["cpu_energy"].partial);
    EXPECT_TRUE(journal.warns("sensor_gap"));
  }
}

TEST(RaplCounter, HasNoAnswerAcrossASuspendLongEnoughToLap) {
  Journal journal({}, 0, {{.id = "package-0", .range = kUsualRange}});
  journal.trial(0, 7201);
  for (const auto& [time, value] : {std::pair(0, 10e6), {1, 60e6}, {7201, 5e6}})
    journal.zone(time, value);
  EXPECT_DOUBLE_EQ(journal["cpu_energy"].value, 50);
  EXPECT_TRUE(journal["cpu_energy"].partial);
}

TEST(RaplCounter, OfTwoDiesCountsOnceIfIdenticalAndTwiceIfNot) {
  for (const auto& [second_rise, expected] : {std::pair(68e6, 68), {30e6, 98}}) {
    Journal journal({}, 0, {{.id = "package-0-die-0"}, {.id = "package-0-die-1"}});
    journal.trial(0, 9);
    for (int time = 0; time <= 9; ++time) {
      journal.zone(time, 5e9 + (time == 9 ? 68e6 : 0), 0);
      journal.zone(time, 5e9 + (time == 9 ? second_rise : 0), 1);
    }
    EXPECT_DOUBLE_EQ(journal["cpu_energy"].value, expected);
  }
}

TEST(GpuEnergy, IsIntegratedWhenThereIsNoCounter) {
  Journal journal;
  journal.trial(0, 10);
  for (int time = 0; time <= 10; ++time) journal.gpu(time, {{Channel::power, 150}});
  EXPECT_DOUBLE_EQ(journal["gpu_energy"].value, 1500);
  EXPECT_EQ(journal["gpu_energy"].source, Source::integrated);
}

TEST(GpuEnergy, IsIntegratedWithAWarningWhenTheCounterStandsStill) {
  Journal journal;
  journal.trial(0, 5);
  for (int time = 0; time <= 5; ++time)
    journal.gpu(time, {{Channel::power, 200}, {Channel::energy, 9}});
  EXPECT_DOUBLE_EQ(journal["gpu_energy"].value, 1000);
  EXPECT_TRUE(journal.warns("energy_disagrees"));
}

TEST(GpuEnergy, PassesOverALeapThatTheCardCannotDraw) {
  Journal journal;
  journal.trial(0, 4);
  for (int time = 0; time <= 4; ++time) {
    journal.gpu(time,
                {{Channel::power, 100}, {Channel::energy, 100 * time + (time > 2 ? 1e6 : 0)}});
  }
  EXPECT_DOUBLE_EQ(journal["gpu_energy"].value, 400);
  EXPECT_TRUE(journal.warns("energy_disagrees"));
}

TEST(GpuEnergy, IsBridgedOverAGapByTheCounterAlone) {
  Journal counted;
  Journal integrated;
  for (Journal* journal : {&counted, &integrated}) journal->trial(0, 10);
  for (const int time : {0, 1, 9, 10}) {
    counted.gpu(time,
                {{Channel::power, 100}, {Channel::energy, 100 * time}, {Channel::temperature, 50}});
    integrated.gpu(time, {{Channel::power, 100}});
  }
  EXPECT_DOUBLE_EQ(counted["gpu_energy"].value, 1000);
  EXPECT_FALSE(counted["gpu_energy"].partial);
  EXPECT_TRUE(counted["gpu_temperature_max"].partial);
  EXPECT_DOUBLE_EQ(integrated["gpu_energy"].value, 200);
  EXPECT_TRUE(integrated["gpu_energy"].partial);
  EXPECT_DOUBLE_EQ(integrated["gpu_power_mean"].value, 100);
  EXPECT_TRUE(integrated.warns("sensor_gap"));
}

TEST(GpuEnergy, IsReckonedFromTheCountersStepsAtBothEnds) {
  // 50 W, and 350 W from 1.03 s to 3.08 s: 717.5 J. The counter steps on each tenth of a second.
  Journal journal;
  journal.trial(1.03, 3.08);
  journal.at(
      1.03, CounterStepped{0, true, Joules(50), Joules(76), Seconds(1.1), Seconds(0.1), Watts(50)});
  journal.at(3.08, CounterStepped{0, false, Joules(741), Joules(770), Seconds(3.1), Seconds(0),
                                  Watts(50)});
  for (const auto& [time, counter] : {std::pair(1.03, 50), {2.03, 391}, {3.08, 741}}) {
    journal.gpu(time, {{Channel::power, 350}, {Channel::energy, counter}});
  }
  EXPECT_NEAR(journal["gpu_energy"].value, 717.5, 1e-9);
}

TEST(GpuEnergy, IsReckonedFromTheReadsAroundEachStep) {
  // The same load, and reads that show each step to the microsecond.
  Journal journal;
  journal.trial(1.03, 3.08);
  const auto read = [&](double time, Channel channel, double value) {
    journal.gpu(time, {{channel, value}, {Channel::read_time, 0}});
  };
  read(1.02, Channel::energy, 50);
  read(1.025, Channel::power, 50);
  for (const auto& [time, counter] : {std::pair(1.099999, 50.0),
                                      {1.1, 76},
                                      {2.03, 391},
                                      {3.081, 741},
                                      {3.099999, 741},
                                      {3.1, 770}})
    read(time, Channel::energy, counter);
  read(3.11, Channel::power, 50);
  EXPECT_NEAR(journal["gpu_energy"].value, 717.5, 0.1);
  EXPECT_LT(journal["gpu_energy"].uncertainty.value(), 1);
  EXPECT_FALSE(journal["energy"].uncertainty) << "it would leave out the CPU's";
}

TEST(GpuEnergy, TakesASlightFallWithinAStepForALossAndNotARestart) {
  Journal journal;
  journal.trial(0.02, 2.02);
  for (const auto& [time, counter] : {std::pair(0.01, 1000),
                                      {0.05, 999},
                                      {0.11, 1008},
                                      {1.01, 1097},
                                      {2.03, 1196},
                                      {2.07, 1195},
                                      {2.11, 1204}})
    journal.gpu(time, {{Channel::energy, counter}, {Channel::read_time, 0.005}});
  EXPECT_NEAR(journal["gpu_energy"].value, 196, 2);
  EXPECT_FALSE(journal.warns("energy_disagrees"));
}

TEST(GpuEnergy, StaysFiniteWhateverADamagedJournalSaysOfItsReads) {
  for (const Channel damaged :
       {Channel::read_time, Channel::power_window, Channel::power_jump, Channel::power_mean}) {
    Journal journal;
    journal.trial(0.5, 2.5);
    for (const double time : {0.0, 1.5, 1.0, 2.0, 3.0}) {
      journal.gpu(time, {{Channel::energy, 100 * time}, {Channel::read_time, 0}});
      if (time != 1.5) journal.gpu(time, {{Channel::power, 100}, {damaged, 1e308}});
    }
    EXPECT_LT(journal["gpu_energy"].value, 400) << name_of(damaged);
    EXPECT_LT(journal["gpu_energy"].uncertainty.value(), 400) << name_of(damaged);
  }
}

TEST(GpuGauges, ReachToATrialsEdgesAndArePartialIfACardWasNeverRead) {
  Journal journal({}, 2);
  journal.trial(0.1, 2);
  for (const int gpu : {0, 1})
    journal.gpu(0.05, {{Channel::energy, 0}, {Channel::read_time, 0}}, gpu);
  journal.gpu(0.5, {{Channel::temperature, 50}, {Channel::utilization, 20}});
  journal.gpu(1.5, {{Channel::temperature, 60}, {Channel::utilization, 80}});
  journal.gpu(2.2, {{Channel::ecc_corrected, 0}});
  const Summary summary = journal.summary();
  const Metric& use = *summary.gpus[0].results["gpu_utilization_mean"];
  EXPECT_DOUBLE_EQ(use.value, (0.4 * 20 + 1 * 50 + 0.5 * 80) / 1.9);
  EXPECT_FALSE(use.partial);
  EXPECT_EQ(*find(summary.gpus[1].results.absent, "gpu_temperature_max"),
            "the card was not read in time");
  EXPECT_TRUE(journal["gpu_temperature_max"].partial);
}

TEST(GpuStates, OfARunAreTheTimeWhenAnyGpuWasInThem) {
  Journal journal({}, 2);
  journal.trial(0, 10);
  for (int time = 0; time <= 10; ++time) {
    journal.gpu(
        time,
        {{Channel::utilization, time <= 4 ? 80 : 0}, {Channel::clock_events, time >= 9 ? 0x48 : 1}},
        0);
    journal.gpu(
        time, {{Channel::utilization, time >= 3 && time <= 6 ? 5 : 0}, {Channel::clock_events, 0}},
        1);
  }
  EXPECT_DOUBLE_EQ(journal["gpu_active_time"].value, 6.5);
  EXPECT_DOUBLE_EQ(journal["gpu_throttled_heat_time"].value, 1.5);
  EXPECT_DOUBLE_EQ(journal["gpu_throttled_hardware_time"].value, 0);
  EXPECT_DOUBLE_EQ(journal["gpu_throttled_time"].value, 1.5);
}

TEST(Trials, AreAveragedWithoutWarmUpsAndCrashesButTotalledWithThem) {
  Journal journal({.repeat = 3,
                   .warmup = 1,
                   .work = Work{50, "image"},
                   .carbon = {.intensity = GramsPerKwh(120), .pue = 1.5}});
  journal.trial(0, 8, Status::ok, true);
  journal.trial(10, 14);
  journal.trial(15, 16, Status::failed);
  journal.trial(17, 23);
  for (int time = 0; time <= 23; ++time) journal.gpu(time, {{Channel::power, 360}});
  EXPECT_EQ(journal["wall_time"].values, (std::vector<double>{4, 6}));
  EXPECT_DOUBLE_EQ(journal["energy"].value, 1800);
  EXPECT_DOUBLE_EQ(journal["energy"].total.value(), 19 * 360);
  EXPECT_DOUBLE_EQ(journal["carbon"].value, 0.0005 * 1.5 * 120);
  EXPECT_DOUBLE_EQ(journal["energy_per_unit"].value, 36);
  EXPECT_EQ(journal["time_per_unit"].unit, "s/image");
  EXPECT_EQ(journal.summary().trials.failed, 1);
  EXPECT_TRUE(journal.warns("noisy"));
}

TEST(Trials, AGapInTheWarmUpMakesTheTotalPartialAndNotTheMean) {
  Journal journal({.warmup = 1, .carbon = {.intensity = GramsPerKwh(120)}});
  journal.trial(0, 8, Status::ok, true);
  journal.trial(10, 14);
  for (int time = 5; time <= 14; ++time) journal.gpu(time, {{Channel::power, 100}});
  for (const char* name : {"gpu_energy", "energy", "carbon"}) {
    EXPECT_FALSE(journal[name].partial) << name;
    EXPECT_TRUE(journal[name].total_partial) << name;
  }
  EXPECT_DOUBLE_EQ(journal["gpu_energy"].value, 400);
}

TEST(Phases, AddUpToTheRun) {
  EXPECT_TRUE(rc::check([] {
    const auto watts = *rc::gen::container<std::vector<int>>(21, rc::gen::inRange(1, 400));
    auto marks = *rc::gen::container<std::vector<int>>(5, rc::gen::inRange(1, 80));
    std::sort(marks.begin(), marks.end());
    Journal journal;
    journal.at(0, TrialStarted{});
    for (const int mark : marks) journal.at(mark * 0.25, Marked{mark % 2 == 0 ? "even" : "odd"});
    journal.at(20, TrialEnded{});
    double expected = 0;
    for (int time = 0; time <= 20; ++time) {
      journal.gpu(time, {{Channel::power, watts[time]}});
      expected += watts[time] * (time == 0 || time == 20 ? 0.5 : 1);
    }
    double sum = 0;
    for (const PhaseSummary& phase : journal.summary().phases)
      sum += phase.results["gpu_energy"]->value;
    RC_ASSERT(std::abs(sum - expected) < 1e-6);
    RC_ASSERT(std::abs(journal["gpu_energy"].value - expected) < 1e-6);
  }));
}

TEST(Phases, ThatAreBriefAndManyGetNoEnergyAndDoNotBiasTheOthers) {
  // A steady 200 W, read at each mark from a counter that steps every 100 ms.
  Journal journal;
  journal.at(0, TrialStarted{});
  std::vector<double> times;
  for (int i = 0; i < 200; ++i) {
    journal.at(times.emplace_back(i * 0.277), Marked{"brief"});
    journal.at(times.emplace_back(i * 0.277 + 0.025), Marked{"long"});
  }
  journal.at(times.emplace_back(200 * 0.277), TrialEnded{});
  for (const double time : times)
    journal.gpu(time, {{Channel::power, 200}, {Channel::energy, 20 * std::floor(time * 10)}});
  const Summary summary = journal.summary();
  EXPECT_EQ(summary.phases[0].results["gpu_energy"], nullptr);
  EXPECT_NEAR(summary.phases[1].results["gpu_power_mean"]->value, 200, 2);
  EXPECT_EQ(summary.phases[1].results["gpu_energy"]->source, Source::estimated);
  EXPECT_FALSE(journal.warns("energy_disagrees"));
}

TEST(Statistics, IntervalIsStudents) {
  // The mean is 5 and the deviation the root of 2.5; tables give t = 2.776445 for 4 degrees.
  const auto interval = confidence_interval(std::array{3.0, 4.0, 5.0, 6.0, 7.0}).value();
  EXPECT_NEAR(interval[0], 5 - 1.963243, 1e-6);
  EXPECT_NEAR(interval[1], 5 + 1.963243, 1e-6);
  EXPECT_FALSE(confidence_interval(std::array{3.0}));
}

TEST(PeakRates, ReproduceThePublishedOnes) {
  struct Published {
    const char* name;
    double fp64, fp32, tensor;
  };
  for (const Published& card : {Published{"Tesla V100-SXM2-32GB", 7.8, 15.7, 125},
                                {"Quadro RTX 4000", 0.222, 7.1, 57},
                                {"NVIDIA A100-PCIE-40GB", 9.7, 19.5, 312},
                                {"NVIDIA RTX A4000", 0.3, 19.2, 76.7},
                                {"NVIDIA GeForce RTX 4090", 1.29, 82.6, 165},
                                {"NVIDIA H100 PCIe", 25.6, 51.2, 756},
                                {"NVIDIA H100 80GB HBM3", 33.5, 66.9, 989}}) {
    const std::vector<PeakRate> rates = peak_rates({.name = card.name});
    const auto tera = [&](size_t i) {
      return rates[i].operations_per_cycle.value() * rates[i].rated_clock.value().value / 1e12;
    };
    EXPECT_NEAR(tera(0) / card.fp64, 1, 0.006) << card.name;
    EXPECT_NEAR(tera(1) / card.fp32, 1, 0.006) << card.name;
    EXPECT_NEAR(tera(3) / card.tensor, 1, 0.006) << card.name;
  }
  EXPECT_FALSE(peak_rates({.name = "NVIDIA RTX A4000 Laptop GPU"})[1].operations_per_cycle);
}

}  // namespace
}  // namespace wattmark

// When a card counts as slowed or faulty, and what its peak is, from journals made by hand.

#include <gmock/gmock.h>

#include "analysis/peak_rates.hpp"
#include "diagnose/summarise.hpp"
#include "fleet/fleet.hpp"
#include "present/summary_text.hpp"

namespace wattmark {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Gauges = std::vector<std::pair<Channel, double>>;

/// A run on one card, read each second. `rising` counts one second for each that passes.
Summary steady_run(const Gauges& gauges, std::optional<Channel> rising,
                   const std::vector<Event>& events = {},
                   const GpuFacts& facts = {.power_limit = Watts(350)}) {
  RunAccumulator recorded({});
  recorded.add_event({Seconds(0), GpusFound{{facts}}});
  recorded.add_event({Seconds(0), TrialStarted{}});
  for (const Event& event : events) recorded.add_event(event);
  for (int second = 0; second <= 10; ++second) {
    Reading reading(Seconds(second), 0);
    for (const auto& [channel, value] : gauges) reading.set(channel, value);
    if (rising) reading.set(*rising, 5000.0 + second);
    recorded.add_reading(kGpuSampler, reading);
  }
  recorded.add_event({Seconds(10), TrialEnded{.cpu_time = Seconds(0)}});
  recorded.add_event({Seconds(10), RunEnded{}});
  return summarise(recorded, false);
}

double figure_in(const Results& results, std::string_view name) {
  return results[name] != nullptr ? results[name]->value : -1;
}

std::string warning_in(const Summary& run, std::string_view code) {
  for (const Diagnostic& warning : run.warnings) {
    if (warning.code == code) return warning.message();
  }
  return "";
}

FleetFindings fleet_of(const Summary& run) {
  Fleet fleet({});
  fleet.add(run);
  return fleet.judge(0.05);
}

TEST(Throttling, ThePowerCapCountsOnlyWhileBusyAndNearTheLimit) {
  using enum Channel;
  const auto capped = [](Gauges gauges) {
    const double by_counter =
        figure_in(steady_run(gauges, power_capped).results, "gpu_throttled_power_cap_time");
    gauges.emplace_back(clock_events, clock_event::kPowerCap);
    EXPECT_EQ(figure_in(steady_run(gauges, {}).results, "gpu_throttled_time"), by_counter);
    return by_counter;
  };
  EXPECT_EQ(capped({{utilization, 100}, {power, 345}}), 10);
  EXPECT_EQ(capped({{utilization, 9}, {power, 110}}), 0);
  EXPECT_EQ(capped({{utilization, 0}, {power, 345}}), 0);
  EXPECT_EQ(capped({{power, 345}}), 10) << "under MIG";
  EXPECT_EQ(capped({{utilization, 50}, {power, 110}, {power_peak, 350}}), 10) << "in bursts";
  EXPECT_EQ(capped({{utilization, 100}, {power, 110}, {power_limit, 110}}), 10) << "lowered";
}

TEST(Throttling, HeatCountsOnlyWithASmallMarginOrAHighTemperature) {
  using enum Channel;
  const auto slowed = [](const Gauges& gauges) {
    return figure_in(steady_run(gauges, heat_slowed).results, "gpu_throttled_heat_time");
  };
  EXPECT_EQ(slowed({{temperature, 28}, {thermal_margin, 59}, {memory_temperature, 27}}), 0);
  EXPECT_EQ(slowed({{temperature, 65}, {thermal_margin, 22}}), 0);
  EXPECT_EQ(slowed({{temperature, 33}}), 0);
  EXPECT_EQ(slowed({{temperature, 60}, {thermal_margin, 1}}), 10);
  EXPECT_EQ(slowed({{temperature, 84}, {memory_temperature, 70}}), 10);
  EXPECT_EQ(slowed({{temperature, 58}, {memory_temperature, 95}}), 10);
  EXPECT_EQ(slowed({{temperature, 66}}), 10) << "its memory's temperature is hidden";
}

TEST(Throttling, AHardwareSlowdownOfACoolCardIsStillOneForARunAndAFleet) {
  const Summary run = steady_run(
      {{Channel::temperature, 30}, {Channel::clock, 4e8}, {Channel::clock_events, 0x48}}, {});
  EXPECT_THAT(warning_in(run, "gpu_throttled"), HasSubstr("a hardware slowdown for 10 s"));
  ASSERT_EQ(fleet_of(run).outliers.size(), 1U);
  EXPECT_THAT(fleet_of(run).outliers[0].cause, HasSubstr("hardware slowdown"));
}

Summary run_with_xids(const std::vector<int>& xids) {
  std::vector<Event> events;
  events.reserve(xids.size());
  for (const int xid : xids) events.push_back({Seconds(0), XidSeen{0, xid}});
  return steady_run({{Channel::power, 100}}, {}, events);
}

TEST(Xids, ThoseThatAJobCausesAreNotHeldAgainstItsNode) {
  for (const int xid : {13, 31, 43, 45, 68, 109}) {
    const Summary run = run_with_xids({xid});
    EXPECT_THAT(warning_in(run, "gpu_fault"), HasSubstr("the job's fault")) << xid;
    const FleetFindings found = fleet_of(run);
    EXPECT_THAT(found.faults, IsEmpty()) << xid;
    EXPECT_EQ(found.notes.at(0).code, "gpu_job_errors");
  }
  EXPECT_EQ(fleet_of(run_with_xids({13, 63})).faults.size(), 1U);
}

TEST(Xids, ARequestForAResetLeadsUnlessItsCauseNeedsOneToo) {
  const Summary run = run_with_xids({31, 94, 154});
  EXPECT_THAT(warning_in(run, "gpu_fault"),
              HasSubstr("reported Xid 154 (the driver asks for a reset"));
  EXPECT_EQ(fleet_of(run).faults.size(), 1U);
  EXPECT_EQ(run_with_xids({154, 79}).gpus[0].faults[0].xid, 79);
}

double rated_teraflops(const GpuFacts& gpu, std::string_view precision, bool on_tensor_cores) {
  const PeakRate rate = peak_rate(gpu, std::nullopt, precision, on_tensor_cores).value();
  return rate.operations_per_cycle.value() * rate.rated_clock.value().value / 1e12;
}

TEST(PeakRates, OfGraceHopperAndBlackwellMatchThePublishedOnes) {
  struct Published {
    GpuFacts gpu;
    double fp64, fp32, bf16;
  };
  for (const Published& card : {Published{{.name = "NVIDIA GH200 480GB"}, 33.5, 67, 989},
                                {{.name = "NVIDIA B200"}, 37, 75, 2250},
                                {{.name = "NVIDIA GB200"}, 40, 80, 2500}}) {
    SCOPED_TRACE(card.gpu.name);
    EXPECT_NEAR(rated_teraflops(card.gpu, "fp64", false), card.fp64, card.fp64 * 0.01);
    EXPECT_NEAR(rated_teraflops(card.gpu, "fp32", false), card.fp32, card.fp32 * 0.01);
    EXPECT_NEAR(rated_teraflops(card.gpu, "bf16", true), card.bf16, card.bf16 * 0.001);
  }
  // An HGX B300 is published at 75 and, on any kind of core, 1.25.
  const GpuFacts b300{.compute_capability = "10.3", .cores = 18944, .max_clock = Hertz(2e9)};
  EXPECT_NEAR(rated_teraflops(b300, "fp32", false), 75, 1);
  EXPECT_NEAR(rated_teraflops(b300, "fp64", true), 1.25, 0.1);
  EXPECT_FALSE(peak_rate(b300, std::nullopt, "int8", true));
}

Summary benchmark_on(const GpuFacts& gpu, double flops, double hertz,
                     std::optional<double> multiprocessors) {
  std::vector<Event> events{
      {Seconds(0), Described{.tool = {"wattmark-gpu"}}},
      {Seconds(0), Marked{"fp32"}},
      {Seconds(0), Reported{"fp32_flops", "FLOP/s", Better::higher, flops}},
      {Seconds(0), Reported{"fp32_flops", "FLOP/s", Better::higher, flops, "", {}, gpu.uuid}}};
  if (multiprocessors) {
    events.push_back(
        {Seconds(0),
         Reported{.name = "multiprocessors", .value = multiprocessors, .gpu = gpu.uuid}});
  }
  return steady_run({{Channel::clock, hertz}}, {}, events, gpu);
}

TEST(PeakRates, AMigSliceIsJudgedByItsOwnMultiprocessorsOrNotAtAll) {
  const GpuFacts card{.uuid = "GPU-8932f930-0000", .name = "NVIDIA H100 80GB HBM3", .shared = true};
  // 16 multiprocessors x 128 cores x 2 operations x 1.5 GHz = 6.144 TFLOP/s.
  const Results known = benchmark_on(card, 3.072e12, 1.5e9, 16).gpus[0].results;
  EXPECT_DOUBLE_EQ(figure_in(known, "fp32_share_of_observed_peak"), 50);
  EXPECT_DOUBLE_EQ(figure_in(known, "fp32_share_of_peak"), 50 * 1.5 / 1.98);
  const Results unknown = benchmark_on(card, 3.072e12, 1.5e9, std::nullopt).gpus[0].results;
  for (const char* name :
       {"fp32_share_of_observed_peak", "fp32_share_of_peak", "gpu_peak_fp32_rated"})
    EXPECT_NE(find(unknown.absent, name), nullptr) << name;
}

TEST(PeakRates, AGeForceCardAboveItsRatingIsWithinThePeakAtItsClock) {
  // 128 x 128 x 2 operations give 82.6 TFLOP/s at the rated 2.52 GHz, and 91.8 at 2.8 GHz.
  const Summary run = benchmark_on({.uuid = "GPU-8932f930-0000", .name = "NVIDIA GeForce RTX 4090"},
                                   88e12, 2.8e9, 128);
  EXPECT_NEAR(figure_in(run.results, "fp32_share_of_peak"), 106.6, 0.1);
  EXPECT_NEAR(figure_in(run.results, "fp32_share_of_observed_peak"), 95.9, 0.1);
  EXPECT_THAT(device_text(run, {.width = 200}),
              ::testing::ContainsRegex("96%.*91.8 TFLOP/s.*107%"));
}

}  // namespace
}  // namespace wattmark

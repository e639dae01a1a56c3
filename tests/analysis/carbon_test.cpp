#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "carbon/schedule.hpp"
#include "diagnose/summarise.hpp"

namespace wattmark {
namespace {

constexpr double kEpoch = 1717200000;

int between(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

bool are_close(double a, double b, double share = 1e-9) {
  return std::abs(a - b) <= share * std::max(std::abs(a), std::abs(b)) + 1e-12;
}

std::vector<Slot> random_slots(double until, std::optional<double> constant = std::nullopt) {
  std::vector<Slot> slots;
  for (double begin = kEpoch; begin < until; begin = slots.back().period.end.value) {
    slots.push_back({{Seconds(begin), Seconds(begin + 60 * between(1, 45))},
                     GramsPerKwh(constant ? *constant : between(0, 600))});
  }
  return slots;
}

/// Trials with phases, on a GPU whose power is constant between readings, and a CPU at 40 W.
struct RandomRun {
  explicit RandomRun(std::optional<double> constant = std::nullopt)
      : recorded({.plan = {.interval = Seconds(kStep), .carbon = {.pue = 1.25, .varies = true}},
                  .unix_anchor = Seconds(anchor)}) {
    const int trials = between(1, 3);
    const int steps = between(2, 150);
    const bool has_counter = between(0, 1) == 1;
    slots = random_slots(anchor + trials * (steps + 2) * kStep, constant);
    add(0, GpusFound{.gpus = {{.power_limit = Watts(700)}}});
    add(0, DevicesFound{.devices = {{.id = "package-0"}}});
    add(0, GridRead{slots});
    for (int trial = 0; trial < trials; ++trial) {
      const double begin = trial * (steps + 2) * kStep;
      add(begin, TrialStarted{});
      add(begin + between(1, steps - 1) * kStep, Marked{"late"});
      add(begin + steps * kStep, TrialEnded{.cpu_time = Seconds(0)});
    }
    add(0, RunEnded{});
    double counter = 0;
    for (int i = 0; i < trials * (steps + 2); ++i) {
      const double watts = between(50, 700);
      Reading reading(Seconds(i * kStep), 0);
      reading.set(Channel::energy, 40 * i * kStep);
      recorded.add_reading(kCpuSampler, reading);
      reading = Reading(Seconds(i * kStep), 0);
      if (has_counter) reading.set(Channel::energy, counter += watts * kStep);
      reading.set(Channel::power, watts);
      reading.set(Channel::power_mean, watts);
      recorded.add_reading(kGpuSampler, reading);
      const int in_trial = i % (steps + 2);
      if (in_trial >= 1 && in_trial <= steps) charge_by_the_second((i - 1) * kStep, watts + 40);
    }
  }

  void add(double time, decltype(Event::what) what) {
    recorded.add_event({Seconds(time), std::move(what)});
  }

  void charge_by_the_second(double from, double watts) {
    for (int second = 0; second < kStep; ++second) {
      const Seconds time(anchor + from + second);
      for (const Slot& slot : slots) {
        if (slot.period.begin <= time && time < slot.period.end)
          grams += watts / 3.6e6 * 1.25 * slot.intensity.value;
      }
    }
  }

  static constexpr double kStep = 17;
  double anchor = kEpoch + between(0, 3000);
  RunAccumulator recorded;
  std::vector<Slot> slots;
  double grams = 0;
};

TEST(Carbon, TheSlotsAddUpToTheRunAndMatchASumTakenSecondBySecond) {
  EXPECT_TRUE(rc::check([] {
    const RandomRun run;
    const Summary summary = summarise(run.recorded, false);
    double energy = 0;
    double carbon = 0;
    for (const ChargedSlot& slot : summary.carbon_slots) {
      energy += slot.energy.value;
      carbon += slot.carbon.value().value;
    }
    double in_phases = 0;
    for (const PhaseSummary& phase : summary.phases)
      in_phases += phase.results["carbon"]->total.value();
    RC_ASSERT(are_close(energy, summary.results["energy"]->total.value()));
    RC_ASSERT(are_close(carbon, run.grams));
    RC_ASSERT(are_close(in_phases, run.grams));
    RC_ASSERT(are_close(summary.results["carbon"]->total.value(), run.grams));
    RC_ASSERT(
        are_close(summary.carbon.intensity.value().value, run.grams / 1.25 / (energy / 3.6e6)));
    RC_ASSERT(!summary.results["carbon"]->partial);
  }));
}

TEST(Carbon, AConstantIntensityGivesEnergyTimesIntensity) {
  EXPECT_TRUE(rc::check([] {
    const double intensity = between(0, 900);
    const Summary summary = summarise(RandomRun(intensity).recorded, false);
    RC_ASSERT(are_close(summary.results["carbon"]->value,
                        summary.results["energy"]->value / 3.6e6 * 1.25 * intensity));
  }));
}

TEST(Carbon, ARampIsSplitAtTheEdgeByItsArea) {
  RunAccumulator recorded({.plan = {.interval = Seconds(3600), .carbon = {.varies = true}}});
  const auto add = [&](double time, auto what) { recorded.add_event({Seconds(time), what}); };
  add(0, GpusFound{.gpus = {{}}});
  add(0, GridRead{{{{Seconds(0), Seconds(1800)}, GramsPerKwh(400)},
                   {{Seconds(1800), Seconds(3600)}, GramsPerKwh(0)}}});
  add(0, TrialStarted{});
  add(3600, TrialEnded{.cpu_time = Seconds(0)});
  for (const double share : {0, 1}) {
    Reading reading(Seconds(3600 * share), 0);
    reading.set(Channel::power, 2000 * share);
    recorded.add_reading(kGpuSampler, reading);
  }
  EXPECT_DOUBLE_EQ(summarise(recorded, false).results["carbon"]->value, 100);
}

TEST(CarbonPlan, MatchesABruteForceSearch) {
  EXPECT_TRUE(rc::check([] {
    std::vector<double> watts(between(1, 90));
    Job job{.profile = {{}}};
    for (double& power : watts) {
      power = between(0, 1000);
      job.profile.push_back(
          {job.profile.back().time + Seconds(60), job.profile.back().energy + Joules(power * 60)});
    }
    const int latest = between(0, 300);
    std::vector<Slot> slots = random_slots(kEpoch + 60 * between(1, 450));
    if (between(0, 1) == 1) slots[between(0, static_cast<int>(slots.size()) - 1)].doubt = "odd";
    if (between(0, 1) == 1)
      slots.erase(slots.begin() + between(0, static_cast<int>(slots.size()) - 1));
    std::vector<const Slot*> by_minute(1000);
    for (const Slot& slot : slots) {
      std::fill(by_minute.begin() + std::lround((slot.period.begin.value - kEpoch) / 60),
                by_minute.begin() + std::lround((slot.period.end.value - kEpoch) / 60), &slot);
    }
    std::optional<std::pair<double, int>> best;
    for (int start = 0; start <= latest; ++start) {
      double grams = 0;
      for (size_t minute = 0; minute < watts.size(); ++minute) {
        const Slot* slot = by_minute[start + minute];
        grams += slot != nullptr && slot->doubt.empty()
                     ? watts[minute] / 60e3 * 1.5 * slot->intensity.value
                     : NAN;
      }
      if (!std::isnan(grams) && (!best || grams < best->first * (1 - 1e-9))) best = {grams, start};
    }
    const Schedule plan = schedule(job, {.pue = 1.5, .varies = true}, {slots},
                                   {Seconds(kEpoch), Seconds(kEpoch + 60 * latest)});
    RC_ASSERT(plan.best.has_value() == best.has_value());
    if (!best || !plan.best) return;
    RC_ASSERT(are_close(plan.best->carbon.value().value, best->first));
    RC_ASSERT(plan.best->time.value == kEpoch + 60 * best->second);
  }));
}

}  // namespace
}  // namespace wattmark

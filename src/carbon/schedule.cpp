#include "carbon/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/strf.hpp"
#include "model/utc.hpp"

namespace wattmark {
namespace {

constexpr Seconds kMinute{60};

Joules energy_by(const std::vector<Progress>& profile, Seconds time) {
  const auto after = std::ranges::partition_point(
      profile, [&](const Progress& each) { return each.time <= time; });
  if (after == profile.begin()) return Joules(0);
  const Progress& before = *std::prev(after);
  if (after == profile.end()) return before.energy;
  return before.energy +
         (after->energy - before.energy) * ((time - before.time) / (after->time - before.time));
}

struct Outcome {
  std::optional<Grams> carbon;
  const Slot* doubted = nullptr;
};

Outcome carbon_if_started(const Job& job, const std::vector<Slot>& slots, Seconds start) {
  const Seconds end = start + job.profile.back().time;
  auto slot = std::ranges::partition_point(
      slots, [&](const Slot& each) { return each.period.end <= start; });
  Outcome outcome{Grams(0)};
  Joules charged;
  for (Seconds reached = start; reached < end; reached = slot++->period.end) {
    if (slot == slots.end() || slot->period.begin > reached) return {};
    const Joules so_far = energy_by(job.profile, slot->period.end - start);
    *outcome.carbon += (so_far - std::exchange(charged, so_far)) * slot->intensity;
    if (!slot->doubt.empty() && outcome.doubted == nullptr) outcome.doubted = &*slot;
  }
  return outcome;
}

std::set<double> start_times(const std::vector<Slot>& slots, Period window, Seconds length) {
  std::set<double> starts;
  const auto add = [&](double time) {
    if (time >= window.begin.value && time <= window.end.value) starts.insert(time);
  };
  add(window.begin.value);
  add(window.end.value);
  for (Seconds time = round_down(window.begin, kMinute); time <= window.end; time += kMinute)
    add(time.value);
  for (const Slot& slot : slots) {
    add(std::ceil(slot.period.begin.value));
    add(std::floor((slot.period.end - length).value));
  }
  return starts;
}

void warn_about_gaps(const GridRead& grid, Schedule& plan) {
  const auto is_unknown = [](const Start& start) { return !start.carbon; };
  const auto unknown = std::ranges::count_if(plan.starts, is_unknown);
  if (unknown == 0) return;
  const auto first = std::ranges::find_if(plan.starts, is_unknown);
  const std::string why = grid.failure.empty()
                              ? strf("{} does not cover the whole job", plan.source.source)
                              : grid.failure;
  const double share = static_cast<double>(unknown) / static_cast<double>(plan.starts.size());
  plan.warnings.push_back(
      {code::kCarbonIncomplete,
       share == 1
           ? strf("No start could be weighed: {}.", why)
           : strf("{:.0f}% of the starts could not be weighed, the first at {}: {}. A better "
                  "one may be among them.",
                  std::ceil(share * 100), in_utc(first->time), why)});
}

}  // namespace

Schedule schedule(const Job& job, const CarbonSource& source, const GridRead& grid, Period window) {
  Schedule plan{.job = job.name, .whole = job.profile.back(), .source = source};
  if (!source.varies) {
    plan.now = {window.begin,
                plan.whole.energy * source.pue * source.intensity.value_or(GramsPerKwh(0))};
    plan.best = plan.now;
    plan.notes.push_back(
        {code::kCarbonConstant, strf("{} is the same at every hour, so waiting saves nothing. "
                                     "gb:, electricitymaps: and file: sources follow the grid.",
                                     source.source)});
    return plan;
  }
  const Slot* doubted = nullptr;
  for (const double time : start_times(grid.slots, window, plan.whole.time)) {
    const Outcome outcome = carbon_if_started(job, grid.slots, Seconds(time));
    Start& start = plan.starts.emplace_back(Start{Seconds(time)});
    if (!outcome.carbon) continue;
    start.carbon = *outcome.carbon * source.pue;
    if (doubted == nullptr) doubted = outcome.doubted;
    // Rounding alone must not make a later start the better one.
    if (outcome.doubted == nullptr &&
        (!plan.best || *start.carbon * (1 + 1e-9) < plan.best->carbon))
      plan.best = start;
  }
  plan.now = plan.starts.front();
  if (!grid.slots.empty()) {
    plan.source.basis = basis_of(grid.slots);
    plan.source.emissions = emissions_of(grid.slots);
  }
  warn_about_gaps(grid, plan);
  if (doubted != nullptr) {
    plan.warnings.push_back({code::kCarbonDoubtful,
                             strf("No start is recommended that needs a slot in doubt. At {}, {}.",
                                  in_utc(doubted->period.begin), doubted->doubt)});
  }
  for (const std::string& note : grid.notes) plan.notes.push_back({code::kCarbonSource, note});
  return plan;
}

Ranking rank(std::vector<Schedule> schedules) {
  std::ranges::stable_sort(schedules, {}, [](const Schedule& plan) {
    return plan.best ? plan.best->carbon.value_or(Grams(0)).value : HUGE_VAL;
  });
  std::set<Emissions> kinds;
  for (const Schedule& plan : schedules) kinds.insert(plan.source.emissions);
  Ranking ranking{std::move(schedules)};
  if (kinds.contains(Emissions::generation) && kinds.contains(Emissions::lifecycle)) {
    ranking.warnings.push_back({code::kCarbonBasesDiffer,
                                "Some sources count generation only and others the whole life "
                                "cycle, so the ranking favours the former.",
                                "Use sources of one kind."});
  }
  return ranking;
}

}  // namespace wattmark

#include "advice/gpu_work.hpp"

namespace wattmark {
namespace {

constexpr size_t kFewestReadings = 10;
constexpr double kLeastCoverage = 0.9;
/// Opening a card, as PyTorch may do with all of them, shows as a trace of use.
constexpr double kTraceOfUse = 0.002;
constexpr Seconds kShortestTrialWithParts{10};

struct Slice {
  Period period;
  double work = 0;  ///< Busy seconds, of all cards.
};

/// The first slice of the real work. A little work before a long pause, such as copying a model to
/// the card before the data is loaded, still belongs to the start.
template <class Iterator>
Iterator first_of_real_work(Iterator begin, Iterator end, Seconds trial) {
  constexpr double kLittle = 0.02;
  double all = 0;
  for (Iterator slice = begin; slice != end; ++slice) all += slice->work;
  Iterator first = end;
  double done = 0;
  Seconds pause;
  for (Iterator slice = begin; slice != end && done <= all * kLittle; ++slice) {
    if (slice->work <= 0) {
      pause += slice->period.length();
      continue;
    }
    if (first == end || pause > trial * kLittle) first = slice;
    pause = Seconds(0);
    done += slice->work;
  }
  return first;
}

Period working_part(const std::vector<WatchedGpu>& gpus, Period trial) {
  if (gpus.empty() || trial.length() < kShortestTrialWithParts) return trial;
  std::vector<Slice> slices;
  gpus[0].activity->use.for_each(trial, [&](Period part, const TimeMean&) {
    Slice& slice = slices.emplace_back(Slice{part});
    for (const WatchedGpu& gpu : gpus) slice.work += gpu.activity->use.over(part).integral;
  });
  const auto first = first_of_real_work(slices.begin(), slices.end(), trial.length());
  if (first == slices.end()) return {trial.end, trial.end};
  const auto last = first_of_real_work(slices.rbegin(), slices.rend(), trial.length());
  return {first->period.begin, last->period.end};
}

}  // namespace

Periods periods_of_trials(const Timeline& timeline) {
  return transformed(timeline.trials(), [&](const Trial& trial) {
    return Period{trial.begin, std::min(trial.end, timeline.horizon())};
  });
}

Seconds length_of(const Periods& periods) {
  Seconds length;
  for (const Period& period : periods) length += period.length();
  return length;
}

TimeMean mean_over(const History& history, const Periods& periods) {
  TimeMean mean;
  for (const Period& period : periods) mean += history.over(period);
  return mean;
}

GpuWork find_gpu_work(const RunAccumulator& recorded, const Summary& run) {
  GpuWork work{.trials = periods_of_trials(recorded.timeline)};
  for (size_t i = 0; i < recorded.gpus.size(); ++i) {
    const GpuAccumulator& gpu = recorded.gpus[i];
    const Seconds covered = mean_over(gpu.activity.use, work.trials).time;
    if (gpu.lost_at || gpu.facts.is_sliced() || !gpu.other_processes.empty() ||
        gpu.activity.readings < kFewestReadings ||
        covered < length_of(work.trials) * kLeastCoverage)
      continue;
    const WatchedGpu watched{&gpu.activity, &run.gpus[i],
                             gpu.facts.power_scope == PowerScope::gpu && gpu.facts.sensor.empty()};
    (watched.use_over(work.trials) > kTraceOfUse ? work.used : work.unused).push_back(watched);
  }
  work.has_every_gpu =
      work.used.size() + work.unused.size() == recorded.gpus.size() && !recorded.misses_gpus();
  for (const Period& trial : work.trials) {
    const Period working = working_part(work.used, trial);
    work.starts.push_back({trial.begin, working.begin});
    work.working.push_back(working);
    work.tails.push_back({working.end, trial.end});
  }
  // A job that is still going may only have paused.
  if (run.status == Status::running) work.tails.pop_back();
  return work;
}

}  // namespace wattmark

#include "advice/advice.hpp"

#include "advice/gpu_work.hpp"

namespace wattmark {

std::vector<Advice> advise(const RunAccumulator& recorded, const Summary& run) {
  constexpr Seconds kShortestAdvisedRun{30};
  const Seconds length = length_of(periods_of_trials(recorded.timeline));
  const Metric* time = run.results[metric::kWallTime];
  const bool is_damaged = time == nullptr || (time->partial && recorded.ending);
  if (length < kShortestAdvisedRun || !run.benchmark.empty() || is_damaged) return {};

  std::vector<Advice> all = advise_on_gpus(recorded, run);
  // A GPU that waits needs the idle CPUs put to work, and not given back.
  const bool gpu_waits = std::ranges::any_of(all, [](const Advice& each) {
    return each.code == advice_code::kGpuStarved || each.code == advice_code::kIoBound;
  });
  for (const Advice& each : advise_on_request(recorded, run)) {
    if (!gpu_waits || each.code != advice_code::kCpusUnused) all.push_back(each);
  }
  std::ranges::stable_sort(all, {}, [](const Advice& each) {
    return std::pair(-each.energy.value_or(Joules(0)).value,
                     std::ranges::find(advice_code::kAll, each.code));
  });
  return all;
}

bool sees_all_processes(const RunAccumulator& recorded) {
  const auto used_srun = [](const Trial& trial) { return trial.ending && trial.ending->used_srun; };
  return !recorded.header.origin && !recorded.header.plan.is_whole_node &&
         !recorded.header.plan.is_job_record &&
         find(recorded.diagnostics, code::kOtherNodes) == nullptr &&
         std::ranges::none_of(recorded.timeline.trials(), used_srun);
}

}  // namespace wattmark

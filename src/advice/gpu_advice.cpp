#include "advice/advice.hpp"
#include "advice/gpu_work.hpp"
#include "advice/wait_cause.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

/// Even a well-fed card pauses between kernels and for gradients to be exchanged.
constexpr double kWellUsed = 0.6;
constexpr double kUnevenBy = 0.3;
constexpr Seconds kShortestWaste{10};

using Gpus = std::vector<WatchedGpu>;

std::string names_of(const Gpus& gpus) {
  return gpus_in_words(
      transformed(gpus, [](const WatchedGpu& gpu) { return gpu.summary->facts.index; }));
}

std::string were(const Gpus& gpus) {
  return names_of(gpus) + (gpus.size() > 1 ? " were" : " was");
}

std::string time_in_words(Seconds time) {
  return time < Seconds(119.5) ? strf("{:.0f} s", time.value) : quantity(time.value, "s");
}

struct Waste {
  std::optional<Joules> energy = Joules(0);
  bool is_upper_bound = false;

  void add(const WatchedGpu& gpu, std::optional<Joules> more) {
    energy = energy && more && gpu.has_own_meter ? std::optional(*energy + *more) : std::nullopt;
  }
};

class GpuAdviser {
 public:
  GpuAdviser(const RunAccumulator& recorded, const Summary& run)
      : recorded_(recorded), run_(run), work_(find_gpu_work(recorded, run)) {}

  std::vector<Advice> advise() && {
    check_unused();
    if (work_.used.empty() || !work_.has_every_gpu) return std::move(advice_);
    check_start_and_tail();
    if (length_of(work_.working) >= kShortestWaste) {
      check_waiting();
      check_tensor_cores();
      check_memory();
    }
    return std::move(advice_);
  }

 private:
  void check_unused() {
    const Gpus& idle = work_.unused;
    if (idle.empty()) return;
    Waste waste;
    bool has_trace = false;
    for (const WatchedGpu& gpu : idle) {
      const Metric* energy = gpu.summary->results[metric::kGpuEnergy];
      waste.add(
          gpu, energy != nullptr ? std::optional(Joules(energy->total.value_or(0))) : std::nullopt);
      has_trace = has_trace || gpu.use_over(work_.trials) > 0;
    }
    add(advice_code::kGpuIdle,
        strf("{} {} in {}{}.", were(idle), has_trace ? "all but unused" : "never used",
             time_in_words(length_of(work_.trials)), cost(", and drew", waste)),
        remedy_for_unused(run_.gpus.size() - idle.size()), length_of(work_.trials), waste);
  }

  std::string remedy_for_unused(size_t needed) const {
    const std::optional<SlurmJob>& slurm = run_.provenance.slurm;
    if (needed == 0) {
      return strf(
          "If the job needs a GPU, check that it finds one (in PyTorch, "
          "torch.cuda.is_available()). If not, {}.",
          slurm ? "ask for none" : "leave the cards out with --gpus none");
    }
    if (!slurm)
      return "Start one process for each GPU. If they are not the job's, leave them out with "
             "--gpus.";
    const char* option = slurm->nodes > 1 || slurm->step_tasks ? "gpus-per-node" : "gpus";
    if (slurm->gpus_per_task == std::ssize(run_.gpus)) option = "gpus-per-task";
    return strf("Ask for {} (#SBATCH --{}={}), or start one process for each.",
                needed == 1 ? "one GPU" : counted(needed, "GPU"), option, needed);
  }

  void check_start_and_tail() {
    const Seconds whole = length_of(work_.trials);
    Periods idle;
    std::vector<std::string> parts;
    std::string remedy;
    for (const auto& [periods, where, what_to_try] :
         {std::tuple(&work_.starts, "first",
                     "Prepare the data in a job without a GPU, and keep the result."),
          std::tuple(&work_.tails, "last",
                     "Move the final steps to a job without a GPU, or end the job sooner.")}) {
      const Seconds time = length_of(*periods);
      const bool is_long = time >= Seconds(300) ? time >= whole * 0.05 : time >= whole * 0.2;
      if (time < kShortestWaste || !is_long) continue;
      if (time > length_of(idle)) remedy = what_to_try;
      append(idle, *periods);
      parts.push_back(
          strf("the {} {}", where, time_in_words(time / static_cast<double>(periods->size()))));
    }
    if (idle.empty()) return;
    // The start of a watch is not the job's.
    if (run_.attached_pid) remedy = "If it often waits so long, give the GPUs back in between.";
    Waste waste;
    bool has_trace = false;
    for (const WatchedGpu& gpu : work_.used) {
      has_trace = has_trace || gpu.use_over(idle) > 0;
      const std::optional<double> power = mean_over(gpu.activity->power, idle).value();
      waste.add(gpu, power ? std::optional(Watts(*power) * length_of(idle)) : std::nullopt);
    }
    add(advice_code::kSlowStart,
        strf("{} {}idle for {}{} ({} of the time){}.", were(work_.used),
             has_trace ? "all but " : "", join(parts, " and "),
             work_.trials.size() > 1 ? " of each trial" : "",
             share_in_words(length_of(idle) / whole), cost(", which drew", waste)),
        remedy, length_of(idle), waste);
  }

  /// The busiest card's pauses are the job's. What the others wait beyond that is imbalance.
  void check_waiting() {
    const auto use_of = [&](const WatchedGpu& gpu) { return gpu.use_over(work_.working); };
    const WatchedGpu& busiest = *std::ranges::max_element(work_.used, {}, use_of);
    const double most = use_of(busiest);
    // A busy card's own short pauses are part of its work, and the others would have them too.
    const auto wait_beyond_busiest = [&](double use) {
      return most >= kWellUsed ? 1 - use / most : most - use;
    };
    Gpus lagging;
    Waste uneven;
    Waste waiting;
    double lagging_use = 0;
    double all_use = 0;
    for (const WatchedGpu& gpu : work_.used) {
      const double use = use_of(gpu);
      const bool lags = most - use >= kUnevenBy;
      add_idle_share(gpu, 1 - (lags ? most : use), waiting);
      all_use += use;
      if (!lags) continue;
      lagging.push_back(gpu);
      lagging_use += use;
      add_idle_share(gpu, wait_beyond_busiest(use), uneven);
    }
    const Seconds working = length_of(work_.working);
    if (!lagging.empty()) {
      lagging_use /= static_cast<double>(lagging.size());
      const Seconds time = working * wait_beyond_busiest(lagging_use);
      add(advice_code::kGpuImbalance,
          strf("{} busy {} of the time, and {} {}. That is {} of waiting{}.", were({busiest}),
               share_in_words(most), names_of(lagging), "only " + share_in_words(lagging_use),
               time_in_words(time), cost(", which drew", uneven)),
          "Give each GPU an equal share (in PyTorch, DistributedDataParallel and not "
          "DataParallel), or use fewer.",
          time, uneven);
    }
    if (most >= kWellUsed) return;
    const double use = all_use / static_cast<double>(work_.used.size());
    const Seconds time = working * (1 - (lagging.empty() ? use : most));
    const WaitCause cause = cause_of_waiting(recorded_, work_.working, 1 - most);
    add(cause.code,
        strf("{} busy only {} of the time{}, and waited for {}{}.{}", were(work_.used),
             share_in_words(use),
             working < length_of(work_.trials) * 0.9 ? " between the first work and the last" : "",
             time_in_words(time), cost(", which drew", waiting), cause.evidence),
        cause.remedy, time, waiting);
  }

  void add_idle_share(const WatchedGpu& gpu, double share, Waste& waste) const {
    // A card that holds a job's context draws more than one that is at rest.
    std::optional<double> power = mean_over(gpu.activity->idle_power, work_.working).value();
    if (!power) power = mean_over(gpu.activity->idle_power, work_.trials).value();
    if (!power && gpu.activity->lowest_power) {
      power = gpu.activity->lowest_power->value;
      waste.is_upper_bound = true;
    }
    waste.add(gpu, power ? std::optional(Watts(*power) * length_of(work_.working) * share)
                         : std::nullopt);
  }

  void check_tensor_cores() {
    for (const WatchedGpu& gpu : work_.used) {
      const Results& results = gpu.summary->results;
      const Metric* tensor = results[metric::kGpuTensorActivityMean];
      const double single = results.value_or_zero(metric::kGpuFp32ActivityMean);
      // Work in double precision, or with hardly any arithmetic, has little to gain.
      if (tensor == nullptr || tensor->partial || tensor->value >= 0.5 || single < 2 ||
          single <= results.value_or_zero(metric::kGpuFp64ActivityMean))
        return;
    }
    add(advice_code::kTensorCoresUnused,
        strf("{} did FP32 arithmetic and left the tensor cores unused.", names_of(work_.used)),
        "If the job multiplies matrices, try mixed precision (in PyTorch, torch.autocast) or "
        "TF32.");
  }

  void check_memory() {
    constexpr double kSpareBelow = 0.25;
    Bytes peak;
    Bytes size;
    for (const WatchedGpu& gpu : work_.used) {
      const Metric* used = gpu.summary->results[metric::kGpuMemoryUsedMax];
      const std::optional<Bytes> all = gpu.summary->facts.memory;
      if (used == nullptr || used->values.empty() || !all || run_.status != Status::ok) return;
      const Bytes most(std::ranges::max(used->values));
      if (most >= *all * kSpareBelow) return;
      if (most < peak) continue;
      peak = most;
      size = *all;
    }
    add(advice_code::kGpuMemorySpare,
        strf("{} {}held at most {} of {} of memory.", names_of(work_.used),
             work_.used.size() > 1 ? "each " : "", quantity(peak.value, "B"),
             quantity(size.value, "B")),
        "Try a larger batch, or a smaller GPU.");
  }

  /// Empty if the energy is not known.
  std::string cost(std::string_view verb, const Waste& waste) const {
    if (!waste.energy) return "";
    const double total = run_.results.total_or_zero(metric::kEnergy);
    const Metric* energy = run_.results[metric::kEnergy];
    const bool has_total = total >= waste.energy->value && total > 0 && !energy->partial;
    return strf(
        "{} {}{}{}", verb, waste.is_upper_bound ? "up to " : "",
        energy_in_words(*waste.energy, Joules(total)),
        has_total ? strf(" ({} of the total)", share_in_words(waste.energy->value / total)) : "");
  }

  void add(std::string_view code, std::string fact, std::string remedy,
           std::optional<Seconds> time = std::nullopt, const Waste& waste = {std::nullopt}) {
    advice_.push_back({std::string(code), std::move(fact), std::move(remedy), time, waste.energy});
  }

  const RunAccumulator& recorded_;
  const Summary& run_;
  GpuWork work_;
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> advise_on_gpus(const RunAccumulator& recorded, const Summary& run) {
  return GpuAdviser(recorded, run).advise();
}

}  // namespace wattmark

#include "analysis/gpu_health.hpp"
#include "analysis/remarks.hpp"
#include "analysis/xid.hpp"
#include "model/strf.hpp"

namespace wattmark {
namespace {

std::string seconds(Seconds time) {
  return strf("{:.{}f} s", time.value, time.value < 10 ? 1 : 0);
}

/// The GPUs that one remark is about.
class Subjects {
 public:
  void add(const GpuFacts& gpu) { indices_.push_back(std::to_string(gpu.index)); }
  explicit operator bool() const { return !indices_.empty(); }
  bool several() const { return indices_.size() > 1; }
  std::string names() const { return strf("GPU{} {}", several() ? "s" : "", join(indices_, ", ")); }
  std::string were() const { return names() + (several() ? " were" : " was"); }

 private:
  std::vector<std::string> indices_;
};

class GpuRemarks {
 public:
  GpuRemarks(const Evidence& evidence, const std::vector<Scope>& trials, Summary& summary)
      : evidence_(evidence), trials_(trials), summary_(summary) {}

  void on_faults() {
    for (size_t i = 0; i < summary_.gpus.size(); ++i) {
      const GpuSummary& gpu = summary_.gpus[i];
      if (const std::optional<Seconds> lost = evidence_.gpus[i].lost_at) {
        warn("gpu_lost",
             strf("GPU {} stopped answering {} into the run, so its figures are partial. "
                  "Look for Xid errors in the kernel log, and have the card checked.",
                  gpu.facts.index, seconds(*lost)));
      }
      if (!gpu.faults.empty()) on_xids(gpu);
      if (const double count = total(gpu, metric::kGpuEccUncorrected); count > 0) {
        warn("gpu_fault",
             strf("GPU {} had {} that ECC could not correct, so the job's results may be "
                  "wrong. Ask an administrator to reset the GPU, then run again.",
                  gpu.facts.index, counted(static_cast<size_t>(count), "memory error")));
      }
      for (const EarlierFault& fault : earlier_faults(gpu.facts)) {
        warn("gpu_fault", strf("GPU {} {}. That was before this run or just as it began, so the "
                               "job's results may be wrong. {}",
                               gpu.facts.index, fault.fact, fault.remedy));
      }
      if (const double count = total(gpu, metric::kGpuEccCorrected); count > 0) {
        note("gpu_ecc_corrected",
             strf("ECC corrected {} on GPU {}. Have it checked if this goes on.",
                  counted(static_cast<size_t>(count), "memory error"), gpu.facts.index));
      }
    }
  }

  void on_throttling() {
    if (const auto heat = slowed_by(GpuState::heat)) {
      const std::optional<Celsius> hottest = peak_temperature(summary_.gpus[heat->worst]);
      const std::string up_to = hottest ? strf(" (up to {:.0f} C)", hottest->value) : "";
      warn("gpu_throttled", strf("{} slowed by heat {}{}, so this result understates the hardware. "
                                 "Check the cooling, then run again.",
                                 heat->gpus.were(), heat->how_long, up_to));
    }
    Subjects too_hot;
    for (const GpuSummary& gpu : summary_.gpus) {
      if (reached_slowdown_temperature(gpu)) too_hot.add(gpu.facts);
    }
    if (too_hot) {
      warn("gpu_throttled",
           strf("{} hot enough to slow down, so this result may understate the hardware. "
                "Check the cooling, then run again.",
                too_hot.were()));
    }
    for (const auto& [state, cause] : {std::pair(GpuState::brake, "the external power brake"),
                                       std::pair(GpuState::hardware, "a hardware slowdown")}) {
      if (const auto slowed = slowed_by(state)) {
        warn("gpu_throttled", strf("{} slowed by {} {}, so this result understates the hardware. "
                                   "Check the power supply and the cooling, then run again.",
                                   slowed->gpus.were(), cause, slowed->how_long));
      }
    }
    if (const auto capped = slowed_by(GpuState::power_cap)) {
      note("gpu_power_capped", strf("{} held at the power limit {}, which is ordinary under load.",
                                    capped->gpus.were(), capped->how_long));
    }
  }

  void on_sharing() {
    if (const Subjects sliced = where([](const GpuEvidence& gpu) { return gpu.facts.shared; })) {
      warn(
          "gpu_shared",
          strf("The job has only a MIG slice or a partition of {}, but energy is the whole card's, "
               "other slices included. Use a whole GPU for the job's own energy.",
               sliced.names()));
    }
    if (const Subjects paired = where([](auto& gpu) { return gpu.sensor_covers_others; })) {
      warn("gpu_shared",
           strf("The power sensor of {} also covers a GPU that the job does not have, so the "
                "energy includes that one. Give the job both for its own energy.",
                paired.names()));
    }
    std::vector<std::string> names;
    const Subjects shared = where([&](const GpuEvidence& gpu) {
      for (const StrangerSeen& stranger : gpu.strangers) {
        const std::string name =
            strf("{}{}PID {}", stranger.name, stranger.name.empty() ? "" : ", ", stranger.pid);
        if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
      }
      return !gpu.strangers.empty();
    });
    if (!shared) return;
    if (names.size() > 3) {
      names[3] = strf("{} more", names.size() - 3);
      names.resize(4);
    }
    warn("gpu_shared", strf("{} also used by work that the command did not start ({}), and the "
                            "figures include it. Run again on an idle GPU.",
                            shared.were(), join(names, "; ")));
  }

  void on_counters() {
    const auto on_trouble = [&](bool GpuEnergyMeter::Troubles::*trouble, std::string_view what) {
      if (const Subjects gpus = where([&](auto& gpu) { return gpu.energy.troubles().*trouble; })) {
        warn(
            "energy_disagrees",
            strf(
                "The energy counter of {} {}, so any power readings stand in for it, which is less "
                "exact. If this recurs, update or reload the driver.",
                gpus.names(), what));
      }
    };
    on_trouble(&GpuEnergyMeter::Troubles::stood_still, "stood still");
    on_trouble(&GpuEnergyMeter::Troubles::fell, "fell, as it does when the driver is reloaded");
    on_trouble(&GpuEnergyMeter::Troubles::leapt, "implied more power than the card can draw");
    GpuEnergyMeter::Comparison sum;
    const Subjects disagreeing = where([&](const GpuEvidence& gpu) {
      const auto disagreement = gpu.energy.troubles().disagreement;
      if (disagreement)
        sum = {sum.counter + disagreement->counter, sum.integral + disagreement->integral};
      return disagreement.has_value();
    });
    if (disagreeing) {
      warn(
          "energy_disagrees",
          strf("The energy counter of {} gave {:.0f} J where rapid power readings gave {:.0f} J. "
               "The counter is reported, but one is wrong: compare with a meter or another driver.",
               disagreeing.names(), sum.counter.value, sum.integral.value));
    }
  }

  void on_impossible_power() {
    GpuRows::Impossible worst;
    size_t count = 0;
    const Subjects faulty = where([&](const GpuEvidence& gpu) {
      const GpuRows::Impossible& own = gpu.rows.impossible_power();
      if (own.count > 0 && own.highest >= worst.highest) worst = own;
      count += own.count;
      return own.count > 0;
    });
    if (!faulty) return;
    warn("sensor_implausible",
         strf("{} gave {} that cannot be right{}, which the figures leave out. If this recurs, "
              "update the driver or have the card checked.",
              faulty.names(), counted(count, "power reading"),
              worst.limit > Watts(0) && worst.highest > Watts(0)
                  ? strf(" (up to {:.0f} W, with a limit of {:.0f} W)", worst.highest.value,
                         worst.limit.value)
                  : ""));
  }

  void on_gaps() {
    if (evidence_.slowed_period > Seconds(0)) {
      note("gpu_gauges_slowed",
           strf("The GPU driver answers too slowly for the interval, so utilisation, clocks and "
                "temperatures were read up to {} apart. Energy is not affected.",
                seconds(evidence_.slowed_period)));
    }
    Seconds longest;
    const Subjects gapped = where([&](const GpuEvidence& gpu) {
      Seconds missed;
      for (const Scope& trial : trials_) {
        const GpuGauges::Sums sums = gpu.gauges.over(trial);
        if (gpu.gauges.has_gap(trial, sums)) missed += trial.duration - sums.covered;
      }
      if (gpu.lost_at) return false;
      longest = std::max(longest, missed);
      return missed > Seconds(0);
    });
    if (gapped) {
      warn("sensor_gap", strf("{} not read for {}{} of the run. Figures marked partial leave that "
                              "time out; measure again for whole ones.",
                              gapped.were(), gapped.several() ? "up to " : "", seconds(longest)));
    }
    const Metric* wall_time = summary_.results[metric::kWallTime];
    if (summary_.gpus.empty() || wall_time == nullptr || summary_.status == Status::running) return;
    if (wall_time->value < kShortestGpuMeasurement.value) {
      warn("too_short",
           "Too short to measure GPU energy: the sensors update every 100 ms. Make the "
           "job last several seconds.");
    } else if (wall_time->value < 1) {
      warn("too_short",
           "The job took under a second, so its GPU energy is rough: the sensors update "
           "every 100 ms. Make it last several seconds.");
    }
  }

  void on_settings() {
    if (const Subjects set = where([](auto& gpu) { return gpu.facts.clocks_set_by_hand; })) {
      note("gpu_clocks_set", strf("Clocks were set by hand on {}, so other cards of this model may "
                                  "give other results.",
                                  set.names()));
    }
    if (const Subjects lowered = where([](auto& gpu) {
          return gpu.facts.power_limit && gpu.facts.power_limit < gpu.facts.default_power_limit;
        })) {
      note("gpu_limit_lowered",
           strf("The power limit is below the default on {}, so other cards of "
                "this model may be faster.",
                lowered.names()));
    }
    if (const Subjects paired = where([](auto& gpu) { return gpu.energy_is_with.has_value(); })) {
      note("gpu_sensor_shared", strf("The energy of {} is in the figure of the GPU that shares its "
                                     "power sensor. The total "
                                     "counts it once.",
                                     paired.names()));
    }
    if (const Subjects wide =
            where([](auto& gpu) { return gpu.facts.power_scope != PowerScope::gpu; })) {
      note("gpu_includes_cpu",
           strf("The sensor of {} covers the CPU too. The total counts it once.", wide.names()));
    }
  }

 private:
  struct Slowed {
    Subjects gpus;
    size_t worst = 0;
    std::string how_long;
  };

  void warn(std::string code, std::string message) {
    summary_.warnings.push_back({std::move(code), std::move(message)});
  }
  void note(std::string code, std::string message) {
    summary_.notes.push_back({std::move(code), std::move(message)});
  }

  static double total(const GpuSummary& gpu, const MetricKind& kind) {
    return std::min(gpu.results.total_or_zero(kind), 1e15);
  }

  template <class Test>
  Subjects where(Test test) const {
    Subjects subjects;
    for (const GpuEvidence& gpu : evidence_.gpus) {
      if (test(gpu)) subjects.add(gpu.facts);
    }
    return subjects;
  }

  std::optional<Slowed> slowed_by(GpuState state) const {
    Slowed slowed;
    Seconds longest;
    Seconds length;
    for (const Scope& trial : trials_) length += trial.duration;
    for (size_t gpu = 0; gpu < evidence_.gpus.size(); ++gpu) {
      Seconds time;
      for (const Scope& trial : trials_) {
        time += evidence_.states.time_in(state, gpu, trial).value_or(Seconds(0));
      }
      if (!is_significant(state, time, length)) continue;
      slowed.gpus.add(evidence_.gpus[gpu].facts);
      if (time > longest) slowed.worst = gpu;
      longest = std::max(longest, time);
    }
    if (!slowed.gpus) return std::nullopt;
    slowed.how_long = strf("for {}{} of {}", slowed.gpus.several() ? "up to " : "",
                           seconds(longest), seconds(length));
    return slowed;
  }

  void on_xids(const GpuSummary& gpu) {
    const Fault& worst = gpu.faults[0];
    std::vector<std::string> others;
    for (size_t i = 1; i < std::min<size_t>(gpu.faults.size(), 4); ++i) {
      others.push_back(strf("Xid {} at {}", gpu.faults[i].xid, seconds(gpu.faults[i].time)));
    }
    if (gpu.faults.size() > 4) others.push_back(strf("{} more", gpu.faults.size() - 4));
    const XidMeaning meaning = meaning_of_xid(worst.xid);
    warn("gpu_fault",
         strf("GPU {} reported Xid {} ({}) at {}{}{}{} {}", gpu.facts.index, worst.xid,
              worst.meaning, seconds(worst.time), others.empty() ? "" : ", and also ",
              join(others, ", "),
              meaning.is_job_error
                  ? ". That is the job's fault and not the card's, and its results may be wrong."
                  : ", so the job's results may be wrong.",
              meaning.remedy));
  }

  const Evidence& evidence_;
  const std::vector<Scope>& trials_;
  Summary& summary_;
};

}  // namespace

void add_gpu_remarks(const Evidence& evidence, const std::vector<Scope>& trials, Summary& summary) {
  GpuRemarks remarks(evidence, trials, summary);
  remarks.on_faults();
  remarks.on_throttling();
  remarks.on_sharing();
  remarks.on_counters();
  remarks.on_impossible_power();
  remarks.on_gaps();
  remarks.on_settings();
}

}  // namespace wattmark

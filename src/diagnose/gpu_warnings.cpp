#include "analysis/xid.hpp"
#include "diagnose/gpu_health.hpp"
#include "diagnose/summarise.hpp"
#include "model/strf.hpp"
#include "present/quantities.hpp"

namespace wattmark {
namespace {

std::string seconds(Seconds time) {
  if (time >= Seconds(119.5)) return quantity(time.value, "s");
  return strf("{:.{}f} s", time.value, time.value < 10 ? 1 : 0);
}

/// The GPUs that one diagnostic is about.
struct Subjects {
  std::vector<std::string> indices;
  std::vector<std::string> ids;

  Subjects() = default;
  explicit Subjects(const GpuFacts& gpu) { add(gpu); }

  void add(const GpuFacts& gpu) {
    indices.push_back(std::to_string(gpu.index));
    ids.push_back(device_of(gpu).id);
  }
  bool several() const { return ids.size() > 1; }
  std::string names() const { return strf("GPU{} {}", several() ? "s" : "", join(indices, ", ")); }
  std::string were() const { return names() + (several() ? " were" : " was"); }
};

class GpuRules {
 public:
  GpuRules(const RunAccumulator& recorded, const std::vector<Scope>& trials, Summary& summary)
      : recorded_(recorded), trials_(trials), summary_(summary) {}

  void check_faults(const GpuSummary& gpu, std::optional<Seconds> lost_at) {
    const Subjects card(gpu.facts);
    if (lost_at) {
      add(card, code::kGpuLost,
          strf("{} stopped answering {} into the run, so its figures are partial.", card.names(),
               seconds(*lost_at)),
          "Look for Xid errors in the kernel log, and have the card checked.",
          {{"time", lost_at->value}});
    }
    if (!gpu.faults.empty()) check_xids(gpu);
    if (const double count = total(gpu, metric::kGpuEccUncorrected); count > 0) {
      add(card, code::kGpuFault,
          strf("{} had {} that ECC could not correct, so the job's results may be wrong.",
               card.names(), counted(static_cast<size_t>(count), "memory error")),
          "Ask an administrator to reset the GPU, then run again.", {{"errors", count}});
    }
    for (const Diagnostic& fault : earlier_faults(gpu.facts)) {
      add(card, code::kGpuFault,
          fault.fact +
              " That was before this run or just as it began, so the job's results may be wrong.",
          fault.remedy);
    }
    if (const double count = total(gpu, metric::kGpuEccCorrected); count > 0) {
      add(card, code::kGpuEccCorrected,
          strf("ECC corrected {} on {}.", counted(static_cast<size_t>(count), "memory error"),
               card.names()),
          "Have it checked if this goes on.", {{"errors", count}});
    }
  }

  void check_throttling() {
    const char* cooling = "Check the cooling, then run again.";
    const Slowed heat = slowed_by(GpuState::heat);
    const std::string up_to = heat.hottest ? strf(" (up to {:.0f} C)", heat.hottest->value) : "";
    add(heat.gpus, code::kGpuThrottled,
        strf("{} slowed by heat {}{}, so this result understates the hardware.{}", heat.gpus.were(),
             heat.how_long, up_to, heat.when),
        cooling, heat.numbers);
    Subjects hot;
    for (const GpuSummary& gpu : summary_.gpus) {
      if (reached_slowdown_temperature(gpu)) hot.add(gpu.facts);
    }
    add(hot, code::kGpuThrottled,
        hot.were() + " hot enough to slow down, so this result may understate the hardware.",
        cooling);
    for (const auto& [state, cause] : {std::pair(GpuState::brake, "the external power brake"),
                                       std::pair(GpuState::hardware, "a hardware slowdown")}) {
      const Slowed slowed = slowed_by(state);
      add(slowed.gpus, code::kGpuThrottled,
          strf("{} slowed by {} {}, so this result understates the hardware.{}", slowed.gpus.were(),
               cause, slowed.how_long, slowed.when),
          "Check the power supply and the cooling, then run again.", slowed.numbers);
    }
    const Slowed capped = slowed_by(GpuState::power_cap);
    add(capped.gpus, code::kGpuPowerCapped,
        strf("{} held at the power limit {}, which is ordinary under load.", capped.gpus.were(),
             capped.how_long),
        "", capped.numbers);
  }

  void check_sharing() {
    const Subjects sliced = gpus_where([](auto& gpu) { return gpu.facts.shared; });
    add(sliced, code::kGpuShared,
        strf("The job has only a MIG slice or a partition of {}, but energy is the whole card's, "
             "other slices included.",
             sliced.names()),
        "Use a whole GPU for the job's own energy.");
    const Subjects paired = gpus_where([](auto& gpu) { return gpu.sensor_covers_others; });
    add(paired, code::kGpuShared,
        strf("The power sensor of {} also covers a GPU that the job does not have, so the energy "
             "includes that one.",
             paired.names()),
        "Give the job both for its own energy.");
    std::vector<std::string> names;
    const Subjects shared = gpus_where([&](const GpuAccumulator& gpu) {
      for (const OtherProcessSeen& other : gpu.other_processes) {
        const std::string name =
            strf("{}{}PID {}", other.name, other.name.empty() ? "" : ", ", other.pid);
        if (!is_in(name, names)) names.push_back(name);
      }
      return !gpu.other_processes.empty();
    });
    if (names.size() > 3) {
      names[3] = strf("{} more", names.size() - 3);
      names.resize(4);
    }
    add(shared, code::kGpuShared,
        strf(
            "{} also used by work that the command did not start ({}), and the figures include it.",
            shared.were(), join(names, "; ")),
        "Run again on an idle GPU.");
  }

  void check_counters() {
    const auto add_if = [&](bool EnergyMeter::CounterFaults::*fault, std::string_view what) {
      const Subjects gpus =
          gpus_where([&](auto& gpu) { return gpu.energy.counter_faults().*fault; });
      add(gpus, code::kEnergyDisagrees,
          strf("The energy counter of {} {}, so any power readings stand in for it, which is less "
               "exact.",
               gpus.names(), what),
          "If this recurs, update or reload the driver.");
    };
    add_if(&EnergyMeter::CounterFaults::stood_still, "stood still");
    add_if(&EnergyMeter::CounterFaults::fell, "fell, as it does when the driver is reloaded");
    add_if(&EnergyMeter::CounterFaults::leapt, "implied more power than the card can draw");
    EnergyMeter::Comparison sum;
    const Subjects gpus = gpus_where([&](const GpuAccumulator& gpu) {
      const auto unlike = gpu.energy.counter_faults().disagreement;
      if (unlike) sum = {sum.counter + unlike->counter, sum.integral + unlike->integral};
      return unlike.has_value();
    });
    add(gpus, code::kEnergyDisagrees,
        strf("The energy counter of {} gave {:.0f} J where rapid power readings gave {:.0f} J.",
             gpus.names(), sum.counter.value, sum.integral.value),
        "The counter is reported, but one is wrong: compare with a meter or another driver.",
        {{"counter", sum.counter.value}, {"integral", sum.integral.value}});
  }

  void check_impossible_power() {
    GpuRows::Impossible worst;
    size_t count = 0;
    const Subjects faulty = gpus_where([&](const GpuAccumulator& gpu) {
      const GpuRows::Impossible& own = gpu.rows.impossible_power();
      if (own.count > 0 && own.highest >= worst.highest) worst = own;
      count += own.count;
      return own.count > 0;
    });
    const std::string up_to =
        strf(" (up to {:.0f} W, with a limit of {:.0f} W)", worst.highest.value, worst.limit.value);
    add(faulty, code::kSensorImplausible,
        strf("{} gave {} that cannot be right{}, which the figures leave out.", faulty.names(),
             counted(count, "power reading"),
             worst.limit > Watts(0) && worst.highest > Watts(0) ? up_to : ""),
        "If this recurs, update the driver or have the card checked.");
  }

  void check_gaps() {
    if (recorded_.slowed_period > Seconds(0)) {
      summary_.add(
          {code::kGpuGaugesSlowed,
           strf("The GPU driver answers too slowly for the interval, so utilisation, clocks and "
                "temperatures were read up to {} apart. Energy is not affected.",
                seconds(recorded_.slowed_period))});
    }
    Seconds longest;
    const Subjects gapped = gpus_where([&](const GpuAccumulator& gpu) {
      Seconds missed;
      for (const Scope& trial : trials_) {
        if (gpu.gauges.has_gap(trial)) missed += trial.duration - gpu.gauges.covered(trial);
      }
      if (gpu.lost_at) return false;
      longest = std::max(longest, missed);
      return missed > Seconds(0);
    });
    add(gapped, code::kSensorGap,
        strf("{} not read for {}{} of the run.", gapped.were(), gapped.several() ? "up to " : "",
             seconds(longest)),
        "Figures marked partial leave that time out; measure again for whole ones.",
        {{"time", longest.value}});
    const Metric* wall_time = summary_.results[metric::kWallTime];
    if (summary_.gpus.empty() || wall_time == nullptr || summary_.status == Status::running) return;
    if (wall_time->value < kShortestGpuMeasurement.value) {
      summary_.add({code::kTooShort,
                    "Too short to measure GPU energy: the sensors update every 100 ms.",
                    "Make the job last several seconds."});
    } else if (wall_time->value < 1) {
      summary_.add({code::kTooShort,
                    "The job took under a second, so its GPU energy is rough: the sensors update "
                    "every 100 ms.",
                    "Make it last several seconds."});
    } else {
      check_short_phases();
    }
  }

  bool wraps_others(const std::string& phase) const {
    const size_t* cell = recorded_.timeline.latest_cell_of(phase);
    return cell != nullptr && recorded_.timeline.phase_of(*cell).has_phases_inside;
  }

  /// Of a benchmark's phases, only those that give it a figure per watt matter.
  void check_short_phases() {
    const std::vector<Efficiency>& efficiencies = recorded_.header.plan.efficiencies;
    std::vector<std::string> names;
    for (const PhaseSummary& phase : summary_.phases) {
      const bool matters =
          summary_.benchmark.empty()
              ? phase.name != kBeforeFirstPhase && phase.name != kNoPhase
              : std::ranges::count(efficiencies, phase.name, &Efficiency::phase) > 0;
      if (matters && phase.results.value_or_zero(metric::kWallTime) < 1 &&
          !wraps_others(phase.name))
        names.push_back(phase.name);
    }
    if (names.empty()) return;
    summary_.add({code::kTooShort,
                  names.size() == 1
                      ? strf("The phase '{}' took under a second, so its GPU energy is rough or "
                             "missing: the sensors update every 100 ms.",
                             names[0])
                      : strf("{} phases, such as '{}', took under a second, so their GPU energy is "
                             "rough or missing: the sensors update every 100 ms.",
                             names.size(), names[0]),
                  "The whole run's figures are not affected. Mark longer parts, or give repeated "
                  "ones the same name."});
  }

  void check_settings() {
    const Subjects set = gpus_where([](auto& gpu) { return gpu.facts.clocks_set_by_hand; });
    add(set, code::kGpuClocksSet,
        strf("Clocks were set by hand on {}, so other cards of this model may give other results.",
             set.names()));
    const Subjects lowered = gpus_where([](auto& gpu) { return has_lowered_limit(gpu.facts); });
    add(lowered, code::kGpuLimitLowered,
        strf("The power limit is below the default on {}, so other cards of this model may be "
             "faster.",
             lowered.names()));
    const Subjects paired = gpus_where([](auto& gpu) { return !gpu.energy.device.inside.empty(); });
    add(paired, code::kGpuSensorShared,
        strf("The energy of {} is in the figure of the GPU that shares its power sensor. The total "
             "counts it once.",
             paired.names()));
    const Subjects wide =
        gpus_where([](auto& gpu) { return gpu.facts.power_scope != PowerScope::gpu; });
    add(wide, code::kGpuIncludesCpu,
        strf("The sensor of {} covers the CPU too. The total counts it once.", wide.names()));
  }

 private:
  struct Slowed {
    Subjects gpus;
    std::optional<Celsius> hottest;  ///< Of the card that was slowed for longest.
    std::string how_long;
    std::string when;  ///< A sentence.
    Named<double> numbers;
  };

  /// Adds nothing if `gpus` is empty.
  void add(const Subjects& gpus, const DiagnosticKind& kind, const std::string& fact,
           const std::string& remedy = "", const Named<double>& numbers = {}) {
    if (!gpus.ids.empty())
      summary_.add(Diagnostic(kind, fact, remedy).about(gpus.ids).with(numbers));
  }

  static double total(const GpuSummary& gpu, const MetricKind& kind) {
    return std::min(gpu.results.total_or_zero(kind), 1e15);
  }

  template <class Test>
  Subjects gpus_where(Test test) const {
    Subjects subjects;
    for (const GpuAccumulator& gpu : recorded_.gpus) {
      if (test(gpu)) subjects.add(gpu.facts);
    }
    return subjects;
  }

  Slowed slowed_by(GpuState state) const {
    Slowed slowed;
    Seconds longest;
    Seconds length;
    Named<std::vector<int>> by_time;
    for (const Scope& trial : trials_) length += trial.duration;
    for (size_t gpu = 0; gpu < recorded_.gpus.size(); ++gpu) {
      Seconds time;
      for (const Scope& trial : trials_) {
        time += recorded_.states.time_in(state, gpu, trial).value_or(Seconds(0));
      }
      if (!is_significant(state, time, length)) continue;
      slowed.gpus.add(recorded_.gpus[gpu].facts);
      if (time > longest) slowed.hottest = peak_temperature(summary_.gpus[gpu]);
      longest = std::max(longest, time);
      const Period extent = recorded_.states.extent_of(state, gpu).value_or(Period{});
      const std::string when = strf("from {} to {}", seconds(extent.begin), seconds(extent.end));
      auto same = std::ranges::find(by_time, when, &Named<std::vector<int>>::value_type::first);
      if (same == by_time.end()) same = by_time.insert(same, {when, {}});
      same->second.push_back(recorded_.gpus[gpu].facts.index);
    }
    slowed.numbers = {{"time", longest.value}, {"wall_time", length.value}};
    slowed.how_long = strf("for {}{} of {}", slowed.gpus.several() ? "up to " : "",
                           seconds(longest), seconds(length));
    slowed.when =
        strf(" That was {}.", some_of(transformed(by_time, [&](const auto& each) {
               return each.first + (by_time.size() > 1 ? " on " + gpus_in_words(each.second) : "");
             })));
    return slowed;
  }

  void check_xids(const GpuSummary& gpu) {
    const Fault& worst = gpu.faults[0];
    std::vector<std::string> others;
    for (size_t i = 1; i < std::min<size_t>(gpu.faults.size(), 4); ++i) {
      others.push_back(strf("Xid {} at {}", gpu.faults[i].xid, seconds(gpu.faults[i].time)));
    }
    if (gpu.faults.size() > 4) others.push_back(strf("{} more", gpu.faults.size() - 4));
    const XidMeaning meaning = meaning_of_xid(worst.xid);
    add(Subjects(gpu.facts), code::kGpuFault,
        strf("GPU {} reported Xid {} ({}) at {}{}{}{}", gpu.facts.index, worst.xid, worst.meaning,
             seconds(worst.time), others.empty() ? "" : ", and also ", join(others, ", "),
             meaning.is_job_error
                 ? ". That is the job's fault and not the card's, and its results may be wrong."
                 : ", so the job's results may be wrong."),
        std::string(meaning.remedy), {{"xid", worst.xid}});
  }

  const RunAccumulator& recorded_;
  const std::vector<Scope>& trials_;
  Summary& summary_;
};

}  // namespace

void add_gpu_warnings(const RunAccumulator& recorded, const std::vector<Scope>& trials,
                      Summary& summary) {
  GpuRules rules(recorded, trials, summary);
  for (size_t i = 0; i < summary.gpus.size(); ++i)
    rules.check_faults(summary.gpus[i], recorded.gpus[i].lost_at);
  rules.check_throttling();
  rules.check_sharing();
  rules.check_counters();
  rules.check_impossible_power();
  rules.check_gaps();
  rules.check_settings();
}

}  // namespace wattmark

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/acceptance.hpp"
#include "model/advice.hpp"
#include "model/event.hpp"
#include "model/fabric.hpp"
#include "model/run.hpp"

namespace wattmark {

struct Fault {
  Seconds time;  ///< Since the run began.
  int xid = 0;
  std::string meaning;
};

struct GpuSummary {
  GpuFacts facts;
  Results results;
  std::vector<std::string> cores_used;  ///< Of "tensor", "FP16", "FP32" and "FP64"; busiest first.
  std::vector<Fault> faults;            ///< The worst first.
  std::vector<OtherProcessSeen> other_processes;
  bool lost = false;
};

struct PhaseSummary {
  std::string name;
  Results results;
  /// How often a trial entered it: a mean, if the trials differ. A baseline of 0.2.0 does not say.
  std::optional<double> count;
  std::optional<Work> work;  ///< Of all those entries.
};

/// All the values that the job gave for one of its own figures, in all trials.
struct SeriesSummary {
  double count = 0;
  double first = 0;
  double last = 0;
  double min = 0;
  double max = 0;
  std::string unit;
};

/// The part of a run that fell in one slot, or in a stretch for which there is none.
struct ChargedSlot {
  Period period;
  Joules energy;
  std::optional<Slot> figure;
  std::optional<Grams> carbon;
};

/// What the run's total was until a `carbon fill`.
struct EarlierCarbon {
  CarbonSource source;
  Seconds replaced_at;
  std::optional<Grams> carbon;
  bool partial = false;
};

struct TrialCounts {
  int planned = 0;  ///< Warm-up trials are in none of these but `warmup`.
  int started = 0;
  int counted = 0;  ///< The trials that the means are taken over.
  int failed = 0;
  int warmup = 0;
};

struct Summary {
  int format = kFormat;
  std::string version;  ///< Of the wattmark that made the run.
  std::string build;    ///< Of the one that made this summary.
  std::string name;
  std::string path;  ///< Empty for a file that was read in place.
  Status status = Status::ok;
  std::optional<int> exit_code;
  std::vector<std::string> command;
  Seconds unix_start;
  Seconds boot_start;
  Seconds elapsed;  ///< From the anchor to the last thing recorded.
  std::optional<Origin> origin;
  Provenance provenance;
  std::optional<int> attached_pid;
  bool is_job_record = false;  ///< Slurm's prolog and epilog made it.
  std::optional<ImageFacts> container;
  std::string benchmark;
  std::optional<BenchmarkTraits> traits;
  std::optional<Tool> tool;
  Named<std::string> parameters;
  std::vector<std::string> headline;
  bool is_quick = false;
  std::string gpu_request;  ///< As `--gpus` gave it.
  Host host;
  TrialCounts trials;
  std::optional<Work> work;
  CarbonSource carbon;
  Costing costing;
  std::vector<ChargedSlot> carbon_slots;
  std::vector<EarlierCarbon> earlier_carbon;
  Results results;
  std::vector<GpuSummary> gpus;
  std::vector<PortSummary> fabric;
  std::vector<PhaseSummary> phases;
  Named<SeriesSummary> series;
  std::vector<Advice> advice;  ///< What has the most at stake comes first.
  Diagnostics warnings;
  Diagnostics notes;

  void add(const Diagnostic& diagnostic) {
    (diagnostic.severity == Severity::note ? notes : warnings).push_back(diagnostic);
  }
};

inline BenchmarkTraits traits_of(const Summary& run) {
  return run.traits ? *run.traits : default_traits(run.benchmark);
}

inline bool lacks_slots(const Summary& run) {
  return std::ranges::any_of(run.carbon_slots, [](const ChargedSlot& row) { return !row.figure; });
}

/// One job that spans nodes.
struct SpanningJob {
  struct Share {
    std::string host;
    Joules energy;  ///< In a mean trial.
    Watts power;
    double share = 0;
    bool partial = false;
  };

  Summary whole;  ///< As if all the nodes were one machine.
  std::vector<Share> nodes;
};

/// The runs of a set that have one value of a key, such as one user's.
struct RunGroup {
  std::string value;  ///< Empty for the runs that lack the key.
  int runs = 0;
  int failed = 0;
  int jobs = 0;  ///< Slurm's. One job has a run for each of its nodes, and for each restart.
  double gpu_hours = 0;
  std::optional<double> idle_gpu_hours;
  bool idle_is_partial = false;  ///< The use of some GPUs is not known.
  Results totals;                ///< Its shares of the set's.
};

struct SetSummary {
  std::vector<Summary> runs;
  Results totals;  ///< Each sensor counts once, however many runs read it at the same time.
  Diagnostics warnings;
  std::optional<SpanningJob> job;  ///< If the runs are the nodes of one.
  std::vector<TypicalFigure> typical;
  std::string typical_note;  ///< How far to trust those.
  /// For each run, how much of its energy is in the totals: 1, unless others used some of it.
  std::vector<double> counted_shares;
  /// The same for its carbon and cost, which may be charged on another figure.
  std::vector<double> charged_shares;
  std::string grouped_by;
  std::vector<RunGroup> groups;

  /// False for a copy of another run.
  bool counts(size_t run) const { return charged_shares[run] > 0; }
};

/// A named result, kept to compare later ones with.
struct Baseline {
  bool is_set = false;
  std::vector<Summary> runs;
};

}  // namespace wattmark

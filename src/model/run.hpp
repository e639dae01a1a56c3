// What is known about a run before it starts.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/benchmark.hpp"
#include "model/carbon.hpp"
#include "model/hardware.hpp"
#include "model/metric.hpp"
#include "model/provenance.hpp"
#include "model/units.hpp"

namespace wattmark {

/// The version of the run folder and of the JSON that describes it.
inline constexpr int kFormat = 1;

std::string_view program_version();
/// What --version prints.
std::string version_line();

/// A metric to be found in the workload's output.
struct MetricPattern {
  std::string name;
  std::string unit;
  Better better = Better::neither;
  std::string regex;
};

/// A metric made from a rate and the mean power, such as FLOP/s per watt.
struct Efficiency {
  std::string name;
  std::string unit;
  std::string rate;          ///< The name of a metric.
  std::string phase;         ///< Empty for the whole trial.
  bool is_per_watt = false;  ///< The rate over the power. If not, the power over the rate.
};

/// What a run in a container ran in.
struct ImageFacts {
  std::string image;
  std::string engine;
  std::string digest;  ///< Of the registry's manifest, of a local image, or of apptainer's file.
  std::vector<std::string> options;  ///< The engine's, without their values, which may be secret.
};

/// A program that starts before the first trial and is stopped after the last, such as a server.
struct ServiceCommand {
  std::vector<std::string> command;
  std::string ready_when;  ///< A regular expression for its output. Empty if it needs no time.
  Seconds timeout{600};    ///< For getting ready.
  std::string ready_url;   ///< If there is one, it must answer too, and with no server error.
};

struct Plan {
  std::string name;
  std::vector<std::string> command;
  Seconds interval{1};
  int repeat = 1;
  int warmup = 0;
  std::optional<Seconds> timeout;
  std::vector<MetricPattern> metrics;
  std::optional<Work> work;
  std::string gpus;  ///< As `--gpus` takes it; empty for those that the workload can see.
  CarbonSource carbon;
  Costing costing;
  std::optional<ImageFacts> container;
  std::optional<ServiceCommand> service;
  bool is_whole_node = false;  ///< Everything on the machine counts as the command's.
  bool is_survey = false;      ///< It waits to learn all about the GPUs, however long that takes.
  bool is_checkup = false;     ///< The GPUs are also asked about their health.
  /// The process to watch, which is running already. `command` then only describes it.
  std::optional<int> attached_pid;
  /// Slurm's prolog started it, to watch all that a job does on this node. There is no command.
  bool is_job_record = false;
  bool expects_gpus = false;  ///< The job was given some, so a total without any is partial.
  /// The wattmark of each further rank on this node. What those start is part of the job.
  std::vector<int> rank_pids;
  std::string node_meter;  ///< As `--node-meter` takes it; empty for whichever there is.

  Named<std::string> parameters;  ///< Of a benchmark, or of a sweep.
  std::string benchmark;          ///< Empty for a plain command, which has none of what follows.
  std::optional<BenchmarkTraits> traits;
  std::vector<Efficiency> efficiencies;
  Named<double> resting_power;  ///< Watts, by UUID.
  std::string why_no_energy;    ///< Set if the work is done on a machine that is not measured.
  bool is_quick = false;
  bool may_stop_early = false;  ///< If so, `repeat` is the maximum number of trials.
};

/// Where an imported run came from.
struct Origin {
  std::string file;
  std::string kind;
  std::string timezone;     ///< The zone that its time stamps were taken to be in.
  bool has_samples = true;  ///< If not, it has only the figures that it reports.
  std::string id;           ///< The other tool's own name for the run, if that is unique.
};

/// Tells a reader whether the run's wattmark is still alive. A PID alone may have been reused.
struct Owner {
  int pid = 0;
  double start_ticks = 0;
  std::string pid_namespace;
};

struct RunHeader {
  int format = kFormat;
  std::string version;
  Plan plan;
  Host host;
  /// Time zero of the journal on two clocks. The wall clock is read only here, so stepping it
  /// changes no duration.
  Seconds unix_anchor;
  Seconds boot_anchor;
  std::optional<Owner> owner;
  std::optional<Origin> origin;
  Provenance provenance;
};

}  // namespace wattmark

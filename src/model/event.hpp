// Everything in a journal that is not a sample.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "model/carbon.hpp"
#include "model/device.hpp"
#include "model/diagnostic.hpp"
#include "model/fabric.hpp"
#include "model/metric.hpp"
#include "model/units.hpp"

namespace wattmark {

enum class Status { ok, failed, timeout, interrupted, running, skipped };

inline constexpr std::array kStatusNames{"ok",          "failed",  "timeout",
                                         "interrupted", "running", "skipped"};

constexpr const char* name_of(Status status) {
  return kStatusNames.at(static_cast<size_t>(status));
}

/// An interrupted or skipped run is not one: it says nothing of what was run.
constexpr bool is_failure(Status status) {
  return status == Status::failed || status == Status::timeout;
}

struct TrialStarted {
  bool warmup = false;
};

struct TrialEnded {
  Status status = Status::ok;
  std::optional<int> exit_code;
  std::optional<int> signal;
  std::optional<Seconds> cpu_time;
  std::optional<Bytes> max_rss;
  /// It ran srun, whose tasks are not its children, so its CPU time and memory leave them out.
  bool used_srun = false;
};

/// A phase begins, and the one before it ends.
struct Marked {
  std::string name;                 ///< Empty if no phase follows.
  bool continues = false;           ///< The phase's last entry goes on, as after a phase inside it.
  std::vector<std::string> inside;  ///< The phases whose entries it only interrupts.
};

/// More work for a phase that has been marked already.
struct WorkStated {
  std::string phase;
  Work work;
};

/// The phase's latest entry was left by an error.
struct PhaseCutShort {
  std::string phase;
};

/// A point on the curve of one of the job's own figures.
struct Logged {
  std::string name;
  double value = 0;
  std::optional<double> count;  ///< The values that it stands for, if thinning makes that not 1.
};

/// A figure that the latest trial gave about itself, or the reason why it gave none.
struct Reported {
  std::string name;
  std::string unit;
  Better better = Better::neither;
  std::optional<double> value;
  std::string reason;
  std::vector<double> samples;    ///< The repetitions behind the value, where the tool lists them.
  std::string gpu;                ///< For one card's figure: that card's UUID or PCI address.
  bool survives_failure = false;  ///< It is kept even if the benchmark fails.
  MetricRole role = MetricRole::unstated;
};

struct Tool {
  std::string name;
  std::string version;
};

/// What a tool's output says that it really did.
struct Described {
  Tool tool;
  Named<std::string> parameters;
  std::vector<std::string> headline;  ///< The metrics that it is judged by.
  bool claims_gpu = false;
};

struct RunEnded {
  Status status = Status::ok;
  std::optional<int> exit_code;
  std::optional<Seconds> monitor_cpu_time;
};

inline Diagnostic benchmark_failed(const std::string& why) {
  return {code::kBenchmarkFailed, "No result: " + why};
}

/// For a journal that has lost lines which every figure may depend on.
inline Diagnostic lines_missing(const std::string& what) {
  return Diagnostic(code::kJournalDamaged, what + ", so the figures are partial.",
                    "Use an undamaged copy of the run if there is one.")
      .about({"figures"});
}

/// The GPUs to measure. A later event of this kind adds more facts about the same cards.
struct GpusFound {
  std::vector<GpuFacts> gpus;
  std::string driver;
  std::string reason;       ///< Why there are none.
  bool incomplete = false;  ///< There are GPUs that should have been measured and cannot be.
};

/// The devices with an energy meter that a sampler reads, other than GPUs.
struct DevicesFound {
  std::vector<Device> devices;
  std::string reason;       ///< Why there are none.
  bool incomplete = false;  ///< Some could be read and others not.
  std::string sampler{kCpuSampler};
};

/// The first time that a sampler's meter gave no value.
struct SensorFailed {
  std::string sampler;
  std::string reason;
};

/// Why some GPUs give no values on some channels.
struct Unavailable {
  std::vector<int> gpus;
  std::vector<std::string> channels;
  std::string reason;
};

struct XidSeen {
  int gpu = 0;
  int xid = 0;
};

struct GpuLost {
  int gpu = 0;
};

struct OtherProcessSeen {
  int gpu = 0;
  int pid = 0;
  std::string name;
};

/// The driver is too slow for the plan's interval, so gauges are read this far apart.
struct GaugesSlowed {
  Seconds period;
};

/// The first step of a GPU's energy counter after a trial's start or end, in a journal that has no
/// rows of single reads. The event's time is the boundary reading's.
struct CounterStepped {
  int gpu = 0;
  bool at_start = false;
  Joules before;
  Joules after;
  Seconds stepped_at;
  Seconds period;  ///< Between two steps.
  Watts outside;   ///< The card's power on the side of the boundary that is outside the trial.
};

/// For a benchmark that spans nodes: what the others used while this one ran it.
struct OtherNodesMeasured {
  std::vector<std::string> hosts;
  std::string phase;           ///< Empty for the whole trial.
  std::vector<double> energy;  ///< Joules, of them all, in each counted trial.
  Source source = Source::measured;
};

/// One attempt to learn the grid's intensity.
struct GridRead {
  std::vector<Slot> slots;
  std::string failure;  ///< Why some of what was asked for is missing.
  std::vector<std::string> notes;
};

/// `carbon fill` gave the run a new source of intensity, or new assumptions.
struct CarbonFilled {
  Seconds at;  ///< Since 1970.
  CarbonSource source;
  Costing costing;
  bool keeps_slots = false;
};

struct Event {
  Seconds time;
  std::variant<TrialStarted, TrialEnded, Marked, Reported, RunEnded, Diagnostic, GpusFound,
               DevicesFound, Unavailable, XidSeen, GpuLost, OtherProcessSeen, CounterStepped,
               Described, GridRead, CarbonFilled, GaugesSlowed, FabricPort, OtherNodesMeasured,
               Logged, WorkStated, PhaseCutShort, SensorFailed>
      what;
};

}  // namespace wattmark

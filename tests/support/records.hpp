// What the job, the stand-ins and the samplers wrote down during a real run.
//
// A test in real time takes its expected values and its tolerances from these, because a busy
// machine delays any process by an unknown time. It assumes only that none is delayed by a whole
// second, which wattmark itself would report as a gap.
#pragma once

#include <string>
#include <vector>

#include "os/files.hpp"
#include "support/result.hpp"

namespace wattmark::test {

/// How often wattmark polls the power of a GPU that has no energy counter.
inline constexpr double kPollPeriod = 0.031;

struct Sample {
  double time;
  double value;
};

struct NvmlCall {
  double time;  ///< On the boot clock.
  std::string function;
};

/// A run's journal, read as plain text. Times are seconds since the run began.
class RawJournal {
 public:
  explicit RawJournal(Path folder);

  /// Of the first trial.
  double start() const { return event_times("trial_started").at(0); }
  double end() const { return event_times("trial_ended").at(0); }
  std::vector<double> event_times(const std::string& event) const;

  /// The rows of that device which have a value in that column.
  std::vector<Sample> gpu_samples(const std::string& column, int gpu = 0) const;
  std::vector<Sample> host_samples(const std::string& column) const;

  /// How much of the first trial lies between samples that are less than `gap` seconds apart.
  double time_covered(const std::vector<Sample>& samples, double gap) const;

  /// How much of the first trial was lost to polls of the power that a busy machine left out.
  double time_unpolled() const;

  /// The time that `workload stamp FILE` or `workload load FILE` wrote.
  double stamp(const Path& file) const;

  /// The most by which a row of gauges was stamped later than the stand-in was asked for it.
  double longest_stamp_delay(const std::vector<NvmlCall>& calls, const std::string& function) const;

  double from_boot_clock(double time) const { return time - boot_anchor_; }

 private:
  std::vector<Sample> samples(const char* file, const std::string& column, int device) const;

  Path folder_;
  double boot_anchor_;
};

/// The stand-in NVML's log, which needs its setting log=FILE.
std::vector<NvmlCall> read_nvml_calls(const Path& file);

double longest_step(const std::vector<Sample>& samples);

/// The JSON pointer of a run's phase, such as "/phases/2".
std::string phase_named(const Result& run, const std::string& name);

/// The uncertainty grows with any lateness of the reads. measure/energy_accuracy_test.cpp shows, in
/// simulated time, that it is small when they are on time. `part` is the pointer of a GPU or a
/// phase.
double gpu_uncertainty(const Result& run, const std::string& part = "");

/// Expects the whole energy of that power, within its uncertainty. `part` points to a phase or a
/// run.
void expect_steady_power(const Result& result, double watts, const std::string& part = "");

}  // namespace wattmark::test

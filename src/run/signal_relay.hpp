// Makes each signal reach the workload exactly once.
//
// The workload shares our process group, so Ctrl-C, `kill -- -PGID` and scancel reach it directly,
// and passing those on would deliver them twice. Only a signal sent to wattmark alone is passed on.
#pragma once

#include <optional>

#include "launch/workload.hpp"
#include "os/signals.hpp"
#include "run/output_relay.hpp"
#include "sampling/samplers.hpp"

namespace wattmark {

class SignalRelay {
 public:
  SignalRelay(SignalQueue& queue, Samplers& samplers) : queue_(queue), samplers_(samplers) {}

  int descriptor() const { return queue_.descriptor(); }

  /// Deals with the signals that are waiting, SIGCHLD among them. `workload` is null between
  /// trials.
  void take(Workload* workload, OutputRelay& output);
  /// A batch system ends a job by signalling each process in turn, and may reach the workload
  /// first.
  void await_our_turn(OutputRelay& output);

  /// The signal that has asked for the run to end.
  std::optional<int> interruption() const { return interruption_; }

 private:
  void collect_children(Workload* workload);
  void pass_on(Signal signal, Workload* workload, OutputRelay& output);

  SignalQueue& queue_;
  Samplers& samplers_;

  std::optional<int> interruption_;
};

}  // namespace wattmark

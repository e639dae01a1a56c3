// The supervisor's own writing in a run's folder, which a full disk must not stop.
#pragma once

#include <set>
#include <string>

#include "sampling/probe.hpp"

namespace wattmark {

class RunRecord {
 public:
  /// Also sends the log to the run's folder, for as long as this lives.
  RunRecord(RunFolder folder, RunClock clock);
  RunRecord(const RunRecord&) = delete;
  RunRecord& operator=(const RunRecord&) = delete;
  ~RunRecord();

  void add(const Event& event);
  /// Records it, unless the same message has been recorded already.
  void report(const Diagnostic& diagnostic);
  /// Reports `failure`, an errno, unless it is 0.
  void report_write_error(int failure);

  /// Holds a little disk space back, so that the end of the run can be recorded on a full disk.
  void reserve_space();
  /// Frees that space if any write has failed.
  void make_room();

  /// Events that are not on disk.
  const std::string& unwritten() const { return events_.unwritten(); }

 private:
  RunFolder folder_;
  RunClock clock_;
  AppendFile log_;
  EventWriter events_;
  std::set<std::string> reported_;
  bool has_reserve_ = false;
  bool has_failed_ = false;
};

}  // namespace wattmark

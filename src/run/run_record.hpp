// What the supervisor itself records. It goes to spools, so nothing here waits for a disk.
#pragma once

#include <set>
#include <string>

#include "sampling/probe.hpp"

namespace wattmark {

class RunRecord {
 public:
  /// Also sends the log to the run's folder, for as long as this lives.
  explicit RunRecord(RunClock clock);
  RunRecord(const RunRecord&) = delete;
  RunRecord& operator=(const RunRecord&) = delete;
  ~RunRecord();

  std::vector<SpooledFile> files();

  void add(const Event& event);
  /// Wakes the writer only once.
  void add_all(const std::vector<Event>& events);
  /// Records it, unless the same message has been recorded already.
  void report(const Diagnostic& diagnostic);
  /// Reports `failure`, an errno, unless it is 0.
  void report_write_error(int failure);

  /// From now on events are passed on even if the disk is full, since room is about to be made.
  void begin_ending();
  /// Events that are not on disk.
  std::string unwritten() const;

 private:
  RunClock clock_;
  Spool log_{kLogSpoolSize};
  Spool spool_{kJournalSpoolSize};
  EventWriter events_{JournalFile(spool_)};
  std::set<std::string> reported_;
  bool has_failed_ = false;
};

}  // namespace wattmark

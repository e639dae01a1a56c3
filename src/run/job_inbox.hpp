// Records what a job says of itself while it runs: its phases, and the values of its own figures.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "os/mailbox.hpp"
#include "run/phase_tracker.hpp"
#include "run/run_record.hpp"
#include "run/series_thinner.hpp"
#include "run/trial_hooks.hpp"

namespace wattmark {

class JobInbox {
 public:
  /// `on_mark` is called when the phase has changed.
  JobInbox(RunClock clock, RunRecord& record, std::function<void()> on_mark)
      : clock_(clock), record_(record), on_mark_(std::move(on_mark)) {}

  std::string address() const { return mailbox_.address(); }
  int descriptor() const { return mailbox_.descriptor(); }

  void trial_started(Seconds time);
  /// What is still to be read is put at that time.
  void trial_ended(Seconds time) { trial_.end = time; }
  /// Records all that is held back. Returns the last value of each figure that the job logged.
  std::vector<Reported> finish_trial();

  /// Takes a limited number, so that a flood of them cannot hold the clock up.
  void read_mailbox();
  void add_messages(const std::vector<std::string>& messages);
  void add_marks(const std::vector<SeenMark>& marks);
  /// A value that was found in the output. `record_due` records it.
  void add_match(const std::string& name, double value) { add_value(now(), name, value); }

  /// Returns when to call it again.
  Seconds record_due();

 private:
  Seconds now() const { return std::min(clock_.now(), trial_.end); }
  Seconds time_of(const JobMessage& message) const;
  void add_logged(const JobMessage& message);
  void add_mark(Seconds time, const Marked& marked);
  void record_held_end();
  /// False if there are too many names.
  bool add_value(Seconds time, const std::string& name, double value);

  RunClock clock_;
  RunRecord& record_;
  std::function<void()> on_mark_;
  Mailbox mailbox_;
  std::string own_rank_ = own_rank();

  Period trial_;  ///< Its end is infinite while it runs.
  PhaseTracker phases_;
  Seconds phase_began_;
  /// A phase's end, and until when a next mark would take its place.
  std::optional<Period> held_end_;
  std::map<std::string, SeriesThinner> series_;
  std::vector<Event> ready_;
  Named<Reported> logged_;
};

}  // namespace wattmark

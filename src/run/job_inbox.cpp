#include "run/job_inbox.hpp"

#include "model/strf.hpp"
#include "text/numbers.hpp"
#include "text/words.hpp"

namespace wattmark {

void JobInbox::trial_started(Seconds time) {
  trial_ = {time, Probe::kNever};
  phases_ = PhaseTracker();
}

void JobInbox::read_mailbox() {
  constexpr size_t kMostAtOnce = 1024;
  std::vector<std::string> messages;
  for (std::optional<std::string> next; messages.size() < kMostAtOnce && (next = mailbox_.next());)
    messages.push_back(std::move(*next));
  add_messages(messages);
}

void JobInbox::add_messages(const std::vector<std::string>& messages) {
  bool has_marked = false;
  for (const std::string& text : messages) {
    std::optional<JobMessage> message = JobMessage::decoded(text);
    if (message && message->kind == "lost") {
      record_.report({code::kMarksDropped,
                      "wattmark did not read the job's messages for a long time, so some marks and "
                      "logged values are lost.",
                      "Measure again."});
    }
    if (!message || (message->name.empty() && message->kind != "end")) continue;
    if (message->kind == "log") add_logged(*message);
    if (!is_in(message->kind, std::array{"mark", "end", "enter", "leave", "abandon"})) continue;
    // A rank that wattmark itself was started with, as under srun, is the whole job's.
    if (message->rank == own_rank_) message->rank.clear();
    const Seconds time = time_of(*message);
    for (PhaseTracker::Fact& fact : phases_.take(*message)) {
      if (const auto* marked = std::get_if<Marked>(&fact)) {
        add_mark(time, *marked);
        has_marked = true;
      } else {
        ready_.push_back({time, std::move(fact)});
      }
    }
  }
  if (has_marked) on_mark_();
  record_due();
}

// The instant between one `with` block and the next is no phase of its own. Each such edge would
// add the uncertainty of a sensor's step.
void JobInbox::add_mark(Seconds time, const Marked& marked) {
  constexpr double kNegligibleShare = 0.005;
  constexpr Seconds kLongestInstant{0.02};
  if (held_end_ && time > held_end_->end) record_held_end();
  held_end_.reset();
  if (marked.name.empty()) {
    held_end_ = {time, time + std::min((time - phase_began_) * kNegligibleShare, kLongestInstant)};
    return;
  }
  if (!marked.continues) phase_began_ = time;
  ready_.push_back({time, marked});
}

void JobInbox::record_held_end() {
  if (held_end_) ready_.push_back({held_end_->begin, Marked{}});
  held_end_.reset();
}

void JobInbox::add_marks(const std::vector<SeenMark>& marks) {
  if (marks.empty()) return;
  // From one reading of the clock, so that a phase is as long as stated even if we lose the CPU.
  const Seconds seen = now();
  for (const SeenMark& mark : marks) record_.add({seen - mark.ago, Marked{mark.name}});
  on_mark_();
}

Seconds JobInbox::time_of(const JobMessage& message) const {
  const std::optional<double> sent = parse_number(message.time);
  const Seconds time = sent ? Seconds(*sent) - clock_.anchor : now();
  // A process in a time namespace has a clock of its own.
  return time < trial_.begin ? now() : std::min(time, now());
}

void JobInbox::add_logged(const JobMessage& message) {
  Reported last{name_for_reported(message.name)};
  last.value = parse_number(message.detail);
  if (!last.value) {
    if (!is_not_finite(message.detail)) return;
    last.reason = strf("its last value was {}", message.detail);
    record_.report(Diagnostic(code::kMetricNotFinite,
                              strf("The job logged {} for {}, so its result may be worthless.",
                                   message.detail, last.name),
                              "The curve in its report stops where that began.")
                       .about({last.name}));
    if (!series_.contains(last.name)) return;
  } else if (!add_value(time_of(message), last.name, *last.value)) {
    return;
  }
  assign(logged_, last.name, last);
}

bool JobInbox::add_value(Seconds time, const std::string& name, double value) {
  constexpr size_t kMostSeries = 100;
  auto series = series_.find(name);
  if (series == series_.end() && series_.size() == kMostSeries) {
    record_.report(
        {code::kSeriesIncomplete,
         strf("A run keeps the curves of {} figures, and the job gave more.", kMostSeries),
         "Keep step numbers out of the names."});
    return false;
  }
  if (series == series_.end()) series = series_.emplace(name, name).first;
  series->second.add(time, value, ready_);
  return true;
}

Seconds JobInbox::record_due() {
  if (held_end_ && held_end_->end <= clock_.now()) record_held_end();
  Seconds next = held_end_ ? held_end_->end : Probe::kNever;
  for (auto& [name, series] : series_) {
    if (series.due().value_or(Probe::kNever) <= clock_.now()) series.flush(ready_);
    next = std::min(next, series.due().value_or(Probe::kNever));
  }
  if (!ready_.empty()) record_.add_all(std::exchange(ready_, {}));
  return next;
}

std::vector<Reported> JobInbox::finish_trial() {
  record_held_end();
  for (auto& [name, series] : series_) series.flush(ready_);
  record_due();
  return transformed(std::exchange(logged_, {}), &Named<Reported>::value_type::second);
}

}  // namespace wattmark

#include "run/run_record.hpp"

#include <cerrno>

#include "sampling/log.hpp"

namespace wattmark {

RunRecord::RunRecord(RunClock clock) : clock_(clock) {
  set_log_sink([this](std::string_view line) { log_.push(line); });
}

RunRecord::~RunRecord() {
  set_log_sink({});
}

std::vector<SpooledFile> RunRecord::files() {
  const RunFolder names;
  return {{names.events(), &spool_, SpooledFile::Kind::events}, {names.log(), &log_}};
}

void RunRecord::add(const Event& event) {
  events_.add(event);
  report_write_error(events_.flush());
}

void RunRecord::add_all(const std::vector<Event>& events) {
  constexpr size_t kMostHeld = size_t{256} << 10;
  for (const Event& event : events) {
    events_.add(event);
    if (events_.unwritten().size() > kMostHeld) events_.flush();
  }
  report_write_error(events_.flush());
}

void RunRecord::report(const Diagnostic& diagnostic) {
  if (!reported_.insert(diagnostic.message()).second) return;
  kLog(LogLevel::info, "{}: {}", diagnostic.code, diagnostic.message());
  add({clock_.now(), diagnostic});
}

void RunRecord::report_write_error(int failure) {
  if (failure == 0 || std::exchange(has_failed_, true)) return;
  const bool is_stall = failure == ENOBUFS;
  report({code::kJournalFailed,
          strf("Part of the record could not be written ({}), so the saved output or samples are "
               "incomplete.",
               is_stall ? "the results folder stalled for too long" : describe_errno(failure)),
          is_stall ? "Use --out on a local disk." : "Make room, or use --out on another disk."});
}

void RunRecord::begin_ending() {
  spool_.is_closing() = true;
  events_.flush();
}

std::string RunRecord::unwritten() const {
  std::string waiting(spool_.capacity() - spool_.room(), '\0');
  return std::string(spool_.peek(waiting).bytes) + events_.unwritten();
}

}  // namespace wattmark

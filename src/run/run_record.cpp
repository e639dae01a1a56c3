#include "run/run_record.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "sampling/log.hpp"

namespace wattmark {
namespace {

constexpr off_t kReserve = off_t{128} << 10;

}  // namespace

RunRecord::RunRecord(RunFolder folder, RunClock clock)
    : folder_(std::move(folder)), clock_(clock), log_(folder_.log()), events_(folder_.events()) {
  set_log_file(log_.descriptor());
}

RunRecord::~RunRecord() {
  set_log_file(-1);
  if (has_reserve_) unlink(folder_.reserve().c_str());
}

void RunRecord::add(const Event& event) {
  events_.add(event);
  const int failure = events_.flush();
  if (failure == 0) return;
  report_write_error(failure);
  if (std::holds_alternative<TrialEnded>(event.what) ||
      std::holds_alternative<RunEnded>(event.what))
    make_room();
}

void RunRecord::report(const Diagnostic& diagnostic) {
  if (!reported_.insert(diagnostic.message()).second) return;
  kLog(LogLevel::info, "{}: {}", diagnostic.code, diagnostic.message());
  add({clock_.now(), diagnostic});
}

void RunRecord::report_write_error(int failure) {
  if (failure == 0 || std::exchange(has_failed_, true)) return;
  report({code::kJournalFailed,
          strf("Part of the record could not be written ({}), so the saved output or samples are "
               "incomplete.",
               describe_errno(failure)),
          "Make room, or use --out on another disk."});
}

void RunRecord::reserve_space() {
  if (has_reserve_ || has_failed_) return;
  const Descriptor file(open(folder_.reserve().c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  has_reserve_ = static_cast<bool>(file);
  if (file) posix_fallocate(file.get(), 0, kReserve);
}

void RunRecord::make_room() {
  if (!has_failed_ || !std::exchange(has_reserve_, false)) return;
  unlink(folder_.reserve().c_str());
  events_.flush();
}

}  // namespace wattmark

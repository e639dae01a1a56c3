#include "store/journal_writer.hpp"

#include <cerrno>

#include "model/error.hpp"
#include "store/journal_json.hpp"

namespace wattmark {
namespace {

constexpr size_t kMaxPendingEventBytes = size_t{1} << 20;
/// Less than the space that a run keeps in reserve, so that the last readings fit in there.
constexpr size_t kMaxPendingRowBytes = size_t{32} << 10;

}  // namespace

int JournalFile::append(std::string_view lines) {
  if (file_) return file_->append(lines);
  // Some room is kept for the last lines of the run, which are taken even if the disk is full.
  const bool is_closing = spool_->is_closing();
  if (const int failure = spool_->error(); failure != 0 && !is_closing) return failure;
  if (lines.size() + (is_closing ? 0 : 2 * kMaxPendingEventBytes) > spool_->room()) return ENOBUFS;
  spool_->push(lines);
  return 0;
}

void EventWriter::add(const Event& event) {
  const bool is_essential = std::holds_alternative<TrialStarted>(event.what) ||
                            std::holds_alternative<TrialEnded>(event.what) ||
                            std::holds_alternative<RunEnded>(event.what);
  if (is_essential || pending_.size() < kMaxPendingEventBytes) pending_ += to_json(event);
}

int EventWriter::flush() {
  const int failure = pending_.empty() ? 0 : file_.append(pending_);
  if (failure == 0) pending_.clear();
  return failure;
}

SampleWriter::SampleWriter(JournalFile file, SampleColumns columns)
    : file_(std::move(file)), columns_(std::move(columns)) {}

void SampleWriter::add(const Reading& reading) {
  columns_.append_row(reading, pending_);
}

int SampleWriter::flush() {
  if (pending_.empty()) return 0;
  const int failure =
      file_.empty() ? file_.append(columns_.header() + pending_) : file_.append(pending_);
  if (failure == 0) {
    pending_.clear();
  } else if (pending_.size() > kMaxPendingRowBytes) {
    // Keep the oldest and the newest rows. An energy counter still covers the gap between them.
    const size_t from = pending_.find('\n', kMaxPendingRowBytes / 4);
    const size_t to = pending_.find('\n', pending_.size() - kMaxPendingRowBytes / 2);
    pending_.erase(from, to - from);
  }
  return failure;
}

JournalWriter::JournalWriter(const RunFolder& run)
    : run_(run), events_(JournalFile(run.events())) {}

void JournalWriter::add_event(const Event& event) {
  const auto* read = std::get_if<GridRead>(&event.what);
  if (read == nullptr) return events_.add(event);
  check(AppendFile(run_.grid()).append(to_json_lines(*read)));
}

void JournalWriter::add_reading(std::string_view sampler, const Reading& reading) {
  const std::string name(sampler);
  if (!samples_.contains(name)) {
    samples_.try_emplace(
        name, JournalFile(run_.samples_of(name)),
        SampleColumns::first(name == kGpuSampler ? kGpuChannelCount : kChannelCount));
  }
  SampleWriter& writer = samples_.at(name);
  writer.add(reading);
  if (writer.pending_bytes() > kMaxPendingRowBytes) check(writer.flush());
}

void JournalWriter::finish() {
  for (auto& [name, writer] : samples_) check(writer.flush());
  check(events_.flush());
}

void JournalWriter::check(int failure) const {
  if (failure != 0)
    throw Error("cannot write in {}: {}", run_.path.string(), describe_errno(failure));
}

void store_fill(const RunFolder& run, const CarbonFilled& filled, const GridRead& read) {
  const std::string lines = to_json(Event{Seconds(0), filled}) + to_json_lines(read);
  size_t number = run.grid_files().size();
  while (!create_file(run.fill(number), lines)) ++number;
}

}  // namespace wattmark

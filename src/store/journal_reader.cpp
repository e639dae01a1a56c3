#include "store/journal_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "model/error.hpp"
#include "store/journal_json.hpp"
#include "text/words.hpp"

namespace wattmark {
namespace {

constexpr size_t kBlock = size_t{64} << 10;
constexpr size_t kLongestLine = size_t{4} << 20;

bool take_event(std::string_view line, JournalSink& sink) {
  std::optional<Event> event;
  try {
    event = event_from_json(line);
  } catch (const Error&) {
    return false;
  }
  if (event) sink.add_event(*event);
  return true;
}

}  // namespace

void JournalReader::Tail::note_size() {
  // Opening it again makes an NFS client fetch the size afresh.
  file_ = open_to_read(path_);
  if (!file_ && errno != ENOENT) {
    throw Error("cannot read {}: {}", path_.string(), describe_errno(errno));
  }
  if (file_) size_ = std::max<off_t>(lseek(file_.get(), 0, SEEK_END), 0);
}

bool JournalReader::Tail::read(const std::function<bool(std::string_view)>& take) {
  bool damaged = false;
  std::string block;
  while (file_ && offset_ + unfinished_.size() < size_) {
    const size_t from = offset_ + unfinished_.size();
    block.resize(std::min(kBlock, size_ - from));
    block.resize(read_at(file_, path_, block.data(), block.size(), from));
    if (block.empty()) break;
    unfinished_ += block;
    std::string_view rest = unfinished_;
    for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const std::string_view line = trim(rest.substr(0, end));
      if (!line.empty() && !take(line)) damaged = true;
      rest.remove_prefix(end + 1);
    }
    if (rest.size() > kLongestLine) {
      damaged = true;
      rest = {};
    }
    const size_t used = unfinished_.size() - rest.size();
    offset_ += used;
    unfinished_.erase(0, used);
  }
  // Half a line may be taken back by its writer, so it is read again next time.
  unfinished_.clear();
  file_.close();
  return damaged;
}

JournalReader::JournalReader(const RunFolder& run)
    : gpus_{Tail(run.gpu_samples())}, cpus_{Tail(run.cpu_samples())} {
  for (const Path& file : {run.events(), run.gpu_events(), run.cpu_events()})
    events_.emplace_back(file);
  for (const Path& file : run.grid_files()) events_.emplace_back(file);
}

void JournalReader::read_grid(const RunFolder& run, JournalSink& sink) {
  Tail tail(run.grid());
  tail.note_size();
  tail.read([&](std::string_view line) { return take_event(line, sink); });
}

void JournalReader::read_new(JournalSink& sink, std::string_view unwritten_events) {
  // In this order, no reading arrives before the events that it follows.
  gpus_.tail.note_size();
  cpus_.tail.note_size();
  for (Tail& tail : events_) {
    tail.note_size();
    if (tail.read([&](std::string_view line) { return take_event(line, sink); })) {
      report_damage(tail, sink);
    }
  }
  for (const std::string_view line : split(unwritten_events, '\n')) {
    if (!line.empty()) take_event(line, sink);
  }
  read_samples(gpus_, sink, &JournalSink::add_gpu_reading);
  read_samples(cpus_, sink, &JournalSink::add_cpu_reading);
}

void JournalReader::read_samples(Samples& samples, JournalSink& sink,
                                 void (JournalSink::*add)(const Reading&)) {
  const bool damaged = samples.tail.read([&](std::string_view line) {
    if (!samples.columns) {
      samples.columns = SampleColumns::from_header(line);
      return samples.columns.has_value();
    }
    const std::optional<Reading> reading = samples.columns->parse_row(line);
    if (reading) (sink.*add)(*reading);
    return reading.has_value();
  });
  if (damaged) report_damage(samples.tail, sink);
}

void JournalReader::report_damage(const Tail& tail, JournalSink& sink) {
  sink.add_event({Seconds(0), Notice{"journal_damaged",
                                     strf("{} has damaged lines, which the figures leave out. Use "
                                          "an undamaged copy of the run if there is one.",
                                          tail.path().filename().string())}});
}

}  // namespace wattmark

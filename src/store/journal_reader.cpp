#include "store/journal_reader.hpp"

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

void JournalReader::Tail::open() {
  // Opening it again makes an NFS client fetch the size afresh.
  file_ = open_to_read(path_);
  if (!file_ && errno != ENOENT) {
    throw Error("cannot read {}: {}", path_.string(), describe_errno(errno));
  }
  if (file_) size_ = seek_to_end(file_);
}

bool JournalReader::Tail::read(const std::function<bool(std::string_view)>& take) {
  bool damaged = false;
  // An unfinished line is not kept between calls, since the writer removes it after a failed write.
  std::string unfinished;
  while (file_ && offset_ + unfinished.size() < size_) {
    const size_t from = offset_ + unfinished.size();
    const std::string block = read_range(file_, path_, from, std::min(kBlock, size_ - from));
    if (block.empty()) break;
    unfinished += block;
    std::string_view rest = unfinished;
    for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      const std::string_view line = trim(rest.substr(0, end));
      if (!line.empty() && !take(line)) damaged = true;
      rest.remove_prefix(end + 1);
    }
    if (rest.size() > kLongestLine) {
      damaged = true;
      rest = {};
    }
    const size_t used = unfinished.size() - rest.size();
    offset_ += used;
    unfinished.erase(0, used);
  }
  file_.close();
  return damaged;
}

JournalReader::JournalReader(const RunFolder& run) : run_(run), events_(run.events()) {
  for (const Path& file : run.grid_files()) grid_.emplace_back(file);
}

void JournalReader::read_grid(const RunFolder& run, JournalSink& sink) {
  Tail tail(run.grid());
  tail.open();
  tail.read([&](std::string_view line) { return take_event(line, sink); });
}

void JournalReader::read_new(JournalSink& sink, std::string_view unwritten_events) {
  for (const std::string& name : run_.samplers()) {
    if (std::ranges::count(samplers_, name, &SamplerFiles::name) == 0)
      samplers_.push_back({name, Tail(run_.events_of(name)), Tail(run_.samples_of(name))});
  }
  // The sample files are sized first, so that no reading arrives before an earlier event.
  for (SamplerFiles& sampler : samplers_) sampler.samples.open();
  read_events(events_, sink);
  for (SamplerFiles& sampler : samplers_) read_events(sampler.events, sink);
  for (Tail& tail : grid_) read_events(tail, sink);
  for (const std::string_view line : split(unwritten_events, '\n')) {
    if (!line.empty()) take_event(line, sink);
  }
  for (SamplerFiles& sampler : samplers_) read_samples(sampler, sink);
}

void JournalReader::read_events(Tail& tail, JournalSink& sink) {
  tail.open();
  if (tail.read([&](std::string_view line) { return take_event(line, sink); }))
    report_damage(tail, sink);
}

void JournalReader::read_samples(SamplerFiles& sampler, JournalSink& sink) {
  const bool damaged = sampler.samples.read([&](std::string_view line) {
    if (!sampler.columns) {
      sampler.columns = SampleColumns::from_header(line);
      return sampler.columns.has_value();
    }
    const std::optional<Reading> reading = sampler.columns->parse_row(line);
    if (reading) sink.add_reading(sampler.name, *reading);
    return reading.has_value();
  });
  if (damaged) report_damage(sampler.samples, sink);
}

void JournalReader::report_damage(const Tail& tail, JournalSink& sink) {
  sink.add_event({Seconds(0), Diagnostic{code::kJournalDamaged,
                                         strf("{} has damaged lines, which the figures leave out.",
                                              tail.path().filename().string()),
                                         "Use an undamaged copy of the run if there is one."}});
}

}  // namespace wattmark

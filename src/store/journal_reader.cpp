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

template <class Take>
bool parse_event(std::string_view line, Take take) {
  std::optional<Event> event;
  try {
    event = event_from_json(line);
  } catch (const Error&) {
    return false;
  }
  if (event) take(*event);
  return true;
}

bool take_event(std::string_view line, JournalSink& sink) {
  return parse_event(line, [&](const Event& event) { sink.add_event(event); });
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
  read_run_events(sink);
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

void JournalReader::read_run_events(JournalSink& sink) {
  using Finding = EventOrder::Finding;
  bool has_repeats = false;
  const auto take = [&](const Event& event) {
    const Finding finding = order_.check(event);
    if (finding == Finding::repeat) {
      has_repeats = true;
      return;
    }
    if (finding != Finding::fine) {
      sink.add_event(
          {Seconds(0), lines_missing("events.jsonl lacks the start or the end of a trial")});
    }
    if (finding == Finding::first_start_is_lost) sink.add_event(first_start_before(event.time));
    sink.add_event(event);
  };
  events_.open();
  if (events_.read([&](std::string_view line) { return parse_event(line, take); }) || has_repeats)
    report_damage(events_, sink);
}

/// The CPU's sampler reads just before a trial, and gives the workload's CPU time only during one.
Event JournalReader::first_start_before(Seconds time) const {
  Event start{Seconds(0), TrialStarted{.warmup = read_header(run_).plan.warmup > 0}};
  Tail samples(run_.samples_of(kCpuSampler));
  std::optional<SampleColumns> columns;
  bool has_begun = false;
  samples.open();
  samples.read([&](std::string_view line) {
    if (!columns) columns = SampleColumns::from_header(line);
    const std::optional<Reading> row =
        columns && !has_begun ? columns->parse_row(line) : std::nullopt;
    if (!row || !row->has(Channel::host_busy)) return true;
    has_begun = row->has(Channel::workload_cpu) || row->time >= time;
    if (!has_begun) start.time = row->time;
    return true;
  });
  return start;
}

void JournalReader::read_samples(SamplerFiles& sampler, JournalSink& sink) {
  const bool damaged = sampler.samples.read([&](std::string_view line) {
    if (!sampler.columns) {
      sampler.columns = SampleColumns::from_header(line);
      return sampler.columns.has_value();
    }
    const std::optional<Reading> reading = sampler.columns->parse_row(line);
    // An import has no sampler, and so no events from one.
    if (!reading || sampler.repeats.is_repeat(line, *reading, sampler.events.size() == 0))
      return false;
    sink.add_reading(sampler.name, *reading);
    return true;
  });
  if (damaged) report_damage(sampler.samples, sink);
}

void JournalReader::report_damage(const Tail& tail, JournalSink& sink) {
  sink.add_event(
      {Seconds(0), Diagnostic{code::kJournalDamaged,
                              strf("{} has damaged or repeated lines, which the figures leave out.",
                                   tail.path().filename().string()),
                              "Use an undamaged copy of the run if there is one."}});
}

}  // namespace wattmark

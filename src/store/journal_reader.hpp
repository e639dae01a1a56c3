// Reads a journal, finished or not, in constant memory.
//
// Only lines that have their newline count, so a file cut at any byte, or caught in the middle of a
// write, reads as a shorter journal.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/journal_sink.hpp"
#include "store/journal_checks.hpp"
#include "store/run_folder.hpp"
#include "store/sample_csv.hpp"

namespace wattmark {

class JournalReader {
 public:
  explicit JournalReader(const RunFolder& run);

  /// Reads only grid.jsonl, the carbon intensities that were fetched during the run.
  static void read_grid(const RunFolder& run, JournalSink& sink);

  /// Sends the sink whatever has been added since the last call. `unwritten_events` are lines that
  /// belong at the end of events.jsonl and could not be written there.
  void read_new(JournalSink& sink, std::string_view unwritten_events = {});

 private:
  /// Reads the lines that were added to a file since the last read, like `tail -f`.
  class Tail {
   public:
    explicit Tail(Path path) : path_(std::move(path)) {}

    /// The next `read` stops at the size that the file has now.
    void open();
    /// `take` returns false for a damaged line. Returns whether any line was damaged.
    bool read(const std::function<bool(std::string_view)>& take);

    const Path& path() const { return path_; }
    size_t size() const { return size_; }

   private:
    Path path_;
    Descriptor file_;
    size_t size_ = 0;
    size_t offset_ = 0;
  };
  struct SamplerFiles {
    std::string name;
    Tail events;
    Tail samples;
    std::optional<SampleColumns> columns;
    RepeatedRows repeats;
  };

  static void report_damage(const Tail& tail, JournalSink& sink);
  static void read_events(Tail& tail, JournalSink& sink);
  void read_run_events(JournalSink& sink);
  Event first_start_before(Seconds time) const;
  static void read_samples(SamplerFiles& sampler, JournalSink& sink);

  RunFolder run_;
  Tail events_;
  EventOrder order_;
  std::vector<SamplerFiles> samplers_;
  std::vector<Tail> grid_;
};

}  // namespace wattmark

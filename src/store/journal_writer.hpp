// Appending to a journal. Each file has one writer. A write that fails is reported and never
// thrown, because the workload must outlive a full disk.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/journal_sink.hpp"
#include "os/files.hpp"
#include "os/spool.hpp"
#include "store/run_folder.hpp"
#include "store/sample_csv.hpp"

namespace wattmark {

/// Where a journal's lines go: straight to a file, or to the spool of a run that is in progress.
class JournalFile {
 public:
  explicit JournalFile(const Path& path) : file_(std::in_place, path) {}
  explicit JournalFile(Spool& spool) : spool_(&spool) {}

  /// Returns 0 or an errno, which is ENOBUFS if the spool is full. It takes all or nothing.
  int append(std::string_view lines);
  bool empty() const { return file_ ? file_->empty() : spool_->pushed() == 0; }

 private:
  std::optional<AppendFile> file_;
  Spool* spool_ = nullptr;
};

class EventWriter {
 public:
  explicit EventWriter(JournalFile file) : file_(std::move(file)) {}

  void add(const Event& event);
  /// Returns 0 or an errno. What could not be written is kept for the next try.
  int flush();

  const std::string& unwritten() const { return pending_; }

 private:
  JournalFile file_;
  std::string pending_;
};

class SampleWriter {
 public:
  SampleWriter(JournalFile file, SampleColumns columns);

  void add(const Reading& reading);
  /// Returns 0 or an errno. A limited number of unwritten rows are kept for the next try.
  int flush();

  size_t pending_bytes() const { return pending_.size(); }

 private:
  JournalFile file_;
  SampleColumns columns_;
  std::string pending_;
};

/// Writes a whole journal from one source, as an import does. Throws if it cannot.
class JournalWriter : public JournalSink {
 public:
  explicit JournalWriter(const RunFolder& run);

  void add_event(const Event& event) override;
  void add_reading(std::string_view sampler, const Reading& reading) override;
  void finish();

 private:
  void check(int failure) const;

  RunFolder run_;
  EventWriter events_;
  std::map<std::string, SampleWriter> samples_;
};

/// Stores what `carbon fill` found as a new file in the run, atomically. Throws if it cannot.
void store_fill(const RunFolder& run, const CarbonFilled& filled, const GridRead& read);

}  // namespace wattmark

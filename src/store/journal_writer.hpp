// Appending to a journal. Each file has one writer. A write that fails is reported and never
// thrown, because the workload must outlive a full disk.
#pragma once

#include <map>
#include <string>

#include "model/journal_sink.hpp"
#include "os/files.hpp"
#include "store/run_folder.hpp"
#include "store/sample_csv.hpp"

namespace wattmark {

class EventWriter {
 public:
  explicit EventWriter(const Path& path) : file_(path) {}

  void add(const Event& event);
  /// Returns 0 or an errno. What could not be written is kept for the next try.
  int flush();

  const std::string& unwritten() const { return pending_; }

 private:
  AppendFile file_;
  std::string pending_;
};

class SampleWriter {
 public:
  SampleWriter(const Path& path, SampleColumns columns);

  void add(const Reading& reading);
  /// Returns 0 or an errno. A limited number of unwritten rows are kept for the next try.
  int flush();

  size_t pending_bytes() const { return pending_.size(); }

 private:
  AppendFile file_;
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
